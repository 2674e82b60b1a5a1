// deno-fmt-ignore-file
// Generated from package.json by `deno task starter`. Do not edit.

export const NAME: string = "@afford/chat-kit";
export const VERSION: string = "0.3.0";

/** What a new project depends on, beside chat-kit. */
export const DEPENDENCIES: Record<string, string> = {
  "@modelcontextprotocol/server": "^2.6.0",
  "express": "^5.3.0",
  "zod": "^4.6.7"
};
export const DEV_DEPENDENCIES: Record<string, string> = {
  "@modelcontextprotocol/client": "^2.6.0",
  "@types/express": "^5.0.6",
  "@types/node": "^24.0.0",
  "chokidar": "^6.0.1",
  "typescript": "^7.1.2"
};
