import type { Kit } from "../core/contract/kit.ts";
import { notJson, readJson } from "../host/body.ts";
import {
  createEndpoint,
  type Endpoint,
  type EndpointContext,
  type HostOptions,
  type Service,
} from "../host/endpoint.ts";
import type { Incoming, Reply } from "../host/exchange.ts";
import { type FetchHandler, toFetchHandler } from "../host/fetch.ts";
import { wrongMethod } from "../host/status.ts";
import { normalizeArguments, requestIdOf, rpcRefusal } from "./messages.ts";
import type { McpServerOptions } from "./options.ts";
import { createPlainPath } from "./plain-path.ts";
import { readPlainRequest } from "./plain-request.ts";
import { createSdkPath } from "./sdk-path.ts";
import { prepareServer, type ServerSetup } from "./server.ts";

/** How a kit is served as MCP over HTTP. */
export interface McpHttpOptions extends McpServerOptions, HostOptions {}

/** A whole MCP server over stateless HTTP, for both eras of the protocol. It answers on any path but the auth provider's. */
export function createMcpFetchHandler(kit: Kit, options: McpHttpOptions): FetchHandler {
  return toFetchHandler(createMcpEndpoint(kit, options), (path) => /\/mcp\/?$/.test(path));
}

/** MCP over HTTP, for any adapter. */
export function createMcpEndpoint(kit: Kit, options: McpHttpOptions): Endpoint {
  return createEndpoint(options, (context) => createService(prepareServer(kit, options), context));
}

function createService(setup: ServerSetup, context: EndpointContext): Service {
  const answerPlain = createPlainPath(setup, context);
  const sdk = createSdkPath(setup, context);
  const refusedIds = new WeakMap<Incoming, unknown>();

  async function serve(incoming: Incoming): Promise<Reply> {
    const auth = await context.authenticate(incoming);
    if (incoming.method !== "POST") throw wrongMethod(["POST"]);
    const body = await readJson(incoming);
    if (body === undefined) throw notJson("The body is empty: send a JSON-RPC message");
    try {
      (Array.isArray(body) ? body : [body]).forEach(normalizeArguments);
      const plain = readPlainRequest(incoming, body, setup);
      return await (plain ? answerPlain(incoming, plain, auth) : sdk.answer(incoming, body, auth));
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
