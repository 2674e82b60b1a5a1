import {
  type McpServer,
  requireScopes,
  ResourceTemplate,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Awaitable } from "../base/awaitable.ts";
import { type CardManifest, MANIFEST_URI } from "../core/contract/card-manifest.ts";
import type { AuthInfo, Kit } from "../core/contract/kit.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { advertised } from "../schema/standard-schema.ts";
import { callTool } from "./call-tool.ts";
import { cardSchemas, manifestContents } from "./card-manifest.ts";
import { toolKit, type ToolOptions } from "./options.ts";
import { APPS_CAPABILITY, guarded, resourcesOf } from "./resources.ts";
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
  const schemas = cardSchemas(source, options);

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
        callTool(kit, { name, args, server: server.server, context, auth: () => authOf(context), schemas }),
    );
  }
  if (!schemas) return;
  const { cards, manifests } = shared.get(server) ?? share(server);
  manifests.push(async (context) => schemas.manifest(await authOf(context)));
  for (const { listing: { name, uri, ...listing }, read } of resourcesOf(options)) {
    if (!cards.has(uri)) server.registerResource(name, uri, listing, read);
  }
  if (options.card) cards.add(options.card.uri);
}

/** What the kits on one server have in common: a default card, and the resource of their manifests. */
interface Shared {
  cards: Set<string>;
  manifests: ((context: ServerContext) => Promise<CardManifest>)[];
}

const shared = new WeakMap<McpServer, Shared>();

function share(server: McpServer): Shared {
  const kits: Shared = { cards: new Set(), manifests: [] };
  shared.set(server, kits);
  // The SDK refuses a new capability once it has connected.
  if (!server.isConnected()) server.server.registerCapabilities(APPS_CAPABILITY);
  // As a template it stays out of the list that a person picks resources from.
  const unlisted = new ResourceTemplate(MANIFEST_URI, { list: undefined });
  server.registerResource("chat-kit-manifest", unlisted, {}, async (_uri, _variables, context) => {
    const all = await guarded(() => Promise.all(kits.manifests.map((read) => read(context))));
    return manifestContents({ ...all[0], capabilities: all.flatMap((one) => one.capabilities) });
  });
  return kits;
}
