import type { Kit } from "../../contract/kit.ts";
import { notJson, readJson } from "../hosting/body.ts";
import {
  createEndpoint,
  type Endpoint,
  type EndpointContext,
  type ServerOptions,
  type Service,
} from "../hosting/endpoint.ts";
import type { Incoming, Reply } from "../hosting/exchange.ts";
import { type FetchHandler, toFetchHandler } from "../hosting/fetch.ts";
import { wrongMethod } from "../hosting/status.ts";
import { normalizeArguments, requestIdOf, rpcRefusal } from "./messages.ts";
import type { McpServerOptions } from "./options.ts";
import { createPlainPath } from "./plain-path.ts";
import { readPlainRequest } from "./plain-request.ts";
import { createSdkPath } from "./sdk-path.ts";
import { prepareServer, type ServerSetup } from "./server.ts";

/** How a kit is served as MCP over HTTP. */
export interface McpHttpOptions extends McpServerOptions, ServerOptions {}

/**
 * Creates a fetch handler that serves a kit as MCP over stateless HTTP. It serves every path except those
 * under `/.well-known/` and those that the auth provider handles.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
 * declare const kit: Kit;
 *
 * const handler = createMcpFetchHandler(kit, { name: "invoices", version: "1.0.0" });
 * Deno.serve({ hostname: "127.0.0.1", port: 3000 }, handler);
 * ```
 */
export function createMcpFetchHandler(kit: Kit, options: McpHttpOptions): FetchHandler {
  return toFetchHandler(createMcpEndpoint(kit, options), (path) => /\/mcp\/?$/.test(path));
}

/** Creates the MCP endpoint that the fetch handler and the Express router share. */
export function createMcpEndpoint(kit: Kit, options: McpHttpOptions): Endpoint {
  return createEndpoint(kit, options, (context) => createService(prepareServer(kit, options), context));
}

function createService(setup: ServerSetup, context: EndpointContext): Service {
  const servePlain = createPlainPath(setup, context);
  const sdk = createSdkPath(setup, context);
  // A JSON-RPC error must repeat the request's id, and only `serve` has read the body.
  const refusedIds = new WeakMap<Incoming, unknown>();

  async function serve(incoming: Incoming): Promise<Reply> {
    const auth = await context.authenticate(incoming);
    if (incoming.method !== "POST") throw wrongMethod(["POST"]);
    const body = await readJson(incoming);
    if (body === undefined) throw notJson("The body is empty: send a JSON-RPC message");
    try {
      (Array.isArray(body) ? body : [body]).forEach(normalizeArguments);
      const plain = readPlainRequest(incoming, body, setup);
      return await (plain ? servePlain(incoming, plain, auth) : sdk.serve(incoming, body, auth));
    } catch (error) {
      refusedIds.set(incoming, requestIdOf(body));
      throw error;
    }
  }

  return {
    serve,
    refusal: (error, incoming) => rpcRefusal(error, refusedIds.get(incoming)),
    close: sdk.close,
  };
}
