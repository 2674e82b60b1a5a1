import { ResourceNotFoundError, Server, type Tool } from "@modelcontextprotocol/server";
import { MANIFEST_URI } from "../core/contract/card-manifest.ts";
import type { AuthInfo, CapabilityInfo, Kit } from "../core/contract/kit.ts";
import { callTool, type ToolCall } from "./call-tool.ts";
import { cardSchemas, manifestContents } from "./card-manifest.ts";
import { type McpServerOptions, toolKit } from "./options.ts";
import { APPS_CAPABILITY, guarded, resourcesOf } from "./resources.ts";
import { toolOf } from "./tool.ts";

/** Who a server is for, and how it reaches the kit for them. */
export interface Connection {
  auth: AuthInfo | undefined;
  /** Stands around each call of the kit, so that a host can add options and see how it ends. */
  call: Kit["call"];
  /** The caller's tools, where the host has already asked. */
  listed?: CapabilityInfo[];
  /** Whether the server will be asked nothing but one `tools/call`, and so needs no other handler. */
  onlyCalls?: boolean;
  refusalMeta?: ToolCall["refusalMeta"];
}

/** A kit, prepared for MCP. */
export interface Servers {
  /** The kit whose capabilities are the tools. */
  kit: Kit;
  /** A server for one caller. Its cost does not grow with the kit, since HTTP needs one for each request. */
  create(connection: Connection): Server;
}

/** Does at start-up all that the servers of a kit can share. */
export function prepareServers(source: Kit, options: McpServerOptions): Servers {
  const { name, version, instructions, card } = options;
  if (!name || !version) throw new TypeError("Cannot serve MCP: the options need a `name` and a `version`");
  const kit = toolKit(source, options);
  const resources = resourcesOf(options);
  const schemas = cardSchemas(source, options);
  const capabilities = { tools: {}, resources: {}, ...resources.length > 0 && APPS_CAPABILITY };
  const serverOptions = { instructions, capabilities };

  const tools = new WeakMap<CapabilityInfo, Tool>();
  function tool(info: CapabilityInfo): Tool {
    let made = tools.get(info);
    if (!made) tools.set(info, made = toolOf(info, card));
    return made;
  }

  function create({ auth, call, listed, onlyCalls, refusalMeta }: Connection): Server {
    const server = new Server({ name, version }, serverOptions);
    server.setRequestHandler(
      "tools/call",
      ({ params }, context) =>
        callTool({ call, describe: (name, result) => kit.describe(name, result) }, {
          name: params.name,
          args: params.arguments,
          server,
          context,
          auth: () => auth,
          schemas,
          refusalMeta,
        }),
    );
    if (onlyCalls) return server;
    server.setRequestHandler("tools/list", async () => ({
      tools: (listed ?? await guarded(() => kit.listFor(auth))).map(tool),
    }));
    server.setRequestHandler(
      "resources/list",
      () => ({ resources: resources.map(({ listing }) => listing) }),
    );
    server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
    server.setRequestHandler("resources/read", ({ params: { uri } }) => {
      // It is for cards alone, so it is in no list that a person picks resources from.
      if (schemas && uri === MANIFEST_URI) {
        return guarded(() => schemas.manifest(auth)).then(manifestContents);
      }
      const resource = resources.find(({ listing }) => listing.uri === uri);
      if (!resource) throw new ResourceNotFoundError(uri);
      return resource.read();
    });
    return server;
  }
  return { kit, create };
}
