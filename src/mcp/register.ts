import { type McpServer, requireScopes, type ServerContext } from "@modelcontextprotocol/server";
import type { AuthInfo, Awaitable, Kit } from "../core/contract/kit.ts";
import type { JsonSchema } from "../schema/json.ts";
import { advertised } from "../schema/standard-schema.ts";
import { callTool } from "./call-tool.ts";
import { toolKit, type ToolOptions } from "./options.ts";
import { resourcesOf } from "./resources.ts";
import { toolOf } from "./tool.ts";

/** How a kit joins a server of your own. */
export interface RegisterOptions extends ToolOptions {
  /** The caller, fixed or from each request. The default is the `authInfo` that the transport was given. */
  auth?: AuthInfo | ((context: ServerContext) => Awaitable<AuthInfo | undefined>);
}

/**
 * Adds a kit's tools and cards to your own server, beside what it has. Its list of tools is the same for
 * every caller, so `visible` guards only the calls.
 */
export function registerKit(server: McpServer, source: Kit, options: RegisterOptions = {}): void {
  const kit = toolKit(source, options);
  const { auth = (context: ServerContext) => context.http?.authInfo } = options;
  const authOf = (context: ServerContext): Awaitable<AuthInfo | undefined> =>
    typeof auth === "function" ? auth(context) : auth;

  for (const info of kit.list()) {
    const { name, inputSchema, outputSchema, ...tool } = toolOf(info, options.card);
    const [scope, ...scopes] = options.auth ? [] : info.scopes ?? [];
    const config = {
      ...tool,
      inputSchema: advertised(inputSchema as JsonSchema),
      outputSchema: advertised(outputSchema as JsonSchema),
      ...scope && { scopeChallenge: requireScopes(scope, ...scopes) },
    };
    server.registerTool(
      name,
      config,
      (args, context) =>
        callTool(kit, { name, args, server: server.server, context, auth: () => authOf(context) }),
    );
  }
  for (const { listing: { name, uri, ...listing }, read } of resourcesOf(options)) {
    server.registerResource(name, uri, listing, read);
  }
}
