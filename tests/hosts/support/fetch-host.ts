import type { Kit } from "@afford/chat-kit";
import type { ExpressOptions } from "@afford/chat-kit/express";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";

/** Both fetch handlers behind one function, with MCP at `/mcp`. */
export function fetchHost(kit: Kit, options: Partial<ExpressOptions> = {}) {
  const all = { name: "test", version: "1.0.0", lint: false, ...options };
  const mcp = createMcpFetchHandler(kit, all);
  const api = createHttpFetchHandler(kit, all);
  return {
    mcp,
    api,
    // Where Host is malformed, Bun gives the path alone.
    fetch: (request: Request, ...rest: unknown[]) =>
      (new URL(request.url, "http://localhost").pathname === "/mcp" ? mcp : api)(request, ...rest),
  };
}
