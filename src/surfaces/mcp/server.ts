import { type Implementation, McpServer } from "@modelcontextprotocol/server";
import type { CapabilityInfo, Kit } from "../../contract/kit.ts";
import { drawsCards } from "./client.ts";
import { clientOf, installKit, type OwnConnection, skillsExtension } from "./install.ts";
import { hideThrownMessage, MODERN_VERSION } from "./messages.ts";
import type { McpServerOptions } from "./options.ts";
import { prepareKit, type ServedKit } from "./served-kit.ts";
import { tasksFor } from "./tasks/extension.ts";

/** What all the servers of one kit share. */
export interface ServerSetup {
  kit: ServedKit;
  info: Implementation;
  instructions: string | undefined;
  /** Whether clients of the protocol versions before `MODERN_VERSION` are served. */
  servesLegacy: boolean;
}

/** Does all the work that does not depend on a caller, once, at start-up. */
export function prepareServer(kit: Kit, options: McpServerOptions): ServerSetup {
  const { name, version, description, instructions, minProtocol } = options;
  if (!name || !version) throw new TypeError("Cannot serve MCP: the options need a `name` and a `version`");
  if (minProtocol !== undefined && minProtocol !== MODERN_VERSION) {
    throw new TypeError(`Cannot serve MCP: \`minProtocol\` must be "${MODERN_VERSION}", or be left out`);
  }
  const info = { name, version, ...description && { description } };
  return { kit: prepareKit(kit, options), info, instructions, servesLegacy: !minProtocol };
}

/**
 * Creates the SDK's server for one caller. HTTP needs one for each request, so its cost must not grow with
 * the number of tools. `visibleTools` is the caller's list, if that has been worked out already.
 */
export function createServer(
  { kit, info, instructions }: ServerSetup,
  connection: OwnConnection,
  visibleTools?: CapabilityInfo[],
): McpServer {
  const tasks = tasksFor(kit, connection);
  const mcp = new McpServer(info, {
    instructions,
    capabilities: { resources: { listChanged: false } },
    extensions: [
      tasks?.extension ?? [],
      kit.skills ? skillsExtension(kit.skills, kit.source, connection) : [],
    ].flat(),
  });
  const runTool = installKit(mcp, kit, connection);
  const handleTool = tasks?.around(runTool) ?? runTool;

  // If the constructor were given this capability, `McpServer` would use its own registry of tools.
  const { server } = mcp;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler(
    "tools/call",
    ({ params }, context) => handleTool(params.name, params.arguments, context),
  );
  server.setRequestHandler("tools/list", async (_request, context) => {
    const tools = visibleTools ?? await hideThrownMessage(() => kit.tools.listFor(connection.auth()));
    return kit.listOf(tools, drawsCards(clientOf(mcp, connection, context)));
  });
  // The only template is the manifest, which is for cards and not for a person to pick.
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  return mcp;
}
