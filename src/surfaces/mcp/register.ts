import { type McpServer, requireScopes, type ServerContext } from "@modelcontextprotocol/server";
import type { Awaitable } from "../../base/awaitable.ts";
import { fieldsOf } from "../../base/objects.ts";
import { TOOL_ARGUMENT } from "../../contract/card-manifest.ts";
import type { AuthInfo, CapabilityInfo, Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import { servedAuthFor } from "../../contract/served-auth.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { advertised } from "../../schema/standard-schema.ts";
import { CONFIRM_TOOL_DEFINITION } from "./confirm/card-tool.ts";
import { installKit, skillsExtension, type ToolHandler } from "./install.ts";
import type { ToolOptions } from "./options.ts";
import { prepareKit } from "./served-kit.ts";

/** The options of {@linkcode registerKit}. */
export interface RegisterOptions extends ToolOptions {
  /**
   * The caller's credentials, or a function that finds them. The default is the `authInfo` that the transport
   * was given.
   */
  auth?: AuthInfo | ((context: ServerContext) => Awaitable<AuthInfo | undefined>);
}

/**
 * Adds a kit's tools and cards to your own `McpServer`, next to the tools that it already has. That server
 * lists the same tools to every caller, so `visible` refuses calls but does not hide tools.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { registerKit } from "@afford/chat-kit/mcp";
 * import { McpServer } from "@modelcontextprotocol/server";
 * declare const kit: Kit;
 *
 * const server = new McpServer({ name: "invoices", version: "1.0.0" });
 * registerKit(server, kit);
 * ```
 */
export function registerKit(server: McpServer, source: Kit, options: RegisterOptions = {}): void {
  const kit = prepareKit(source, options);
  const { auth = (context: ServerContext) => context.http?.authInfo } = options;
  const servedAuth = servedAuthFor(source);
  const connection = {
    async auth(context: ServerContext): Promise<AuthInfo | undefined> {
      const caller = typeof auth === "function" ? await auth(context) : auth;
      return context.http ? servedAuth(caller) : caller;
    },
  };
  const handleTool = installKit(server, kit, connection);
  // `attach` is deprecated, but the SDK has no other way to extend a server that has been constructed.
  if (kit.skills) skillsExtension(kit.skills, source, connection).attach(server);

  // Each tool is registered by name, because the server's `tools/*` handlers also serve its other tools.
  for (const info of kit.tools.list()) {
    const { name, inputSchema, outputSchema, ...tool } = kit.definitionOf(info);
    // The SDK checks scopes against the transport's `authInfo`, which is not the caller if `auth` is set.
    const [scope, ...scopes] = options.auth ? [] : info.scopes ?? [];
    const config = {
      ...tool,
      inputSchema: advertised(inputSchema as JsonSchema),
      outputSchema: outputSchema && advertised(outputSchema as JsonSchema),
      ...scope && { scopeChallenge: requireScopes(scope, ...scopes) },
    };
    server.registerTool(name, config, (args, context) => handleTool(name, args, context));
  }
  if (kit.confirmsOnCards) registerConfirmTool(server, kit.tools.list(), handleTool);
  startMemoryWorker(source);
}

/** The handler of each tool that a card may confirm. Several kits on one server share the tool that does so. */
const confirmable = new WeakMap<McpServer, Map<unknown, ToolHandler>>();

function registerConfirmTool(server: McpServer, tools: CapabilityInfo[], handleTool: ToolHandler): void {
  const handlers = confirmable.get(server) ?? new Map<unknown, ToolHandler>();
  for (const { name } of tools) handlers.set(name, handleTool);
  if (confirmable.has(server)) return;
  confirmable.set(server, handlers);
  const { name, inputSchema, outputSchema: _, ...tool } = CONFIRM_TOOL_DEFINITION;
  server.registerTool(
    name,
    { ...tool, inputSchema: advertised(inputSchema as JsonSchema) },
    (args, context) => (handlers.get(fieldsOf(args)[TOOL_ARGUMENT]) ?? handleTool)(name, args, context),
  );
}
