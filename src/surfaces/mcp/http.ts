import { isInitializeRequest } from "@modelcontextprotocol/server";
import type { Awaitable } from "../../base/awaitable.ts";
import { fieldsOf } from "../../base/objects.ts";
import type { AuthInfo, Kit } from "../../contract/kit.ts";
import { prefersStream } from "../hosting/accept.ts";
import { maxBodyBytesOf, notJson, readJson } from "../hosting/body.ts";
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
import { canElicit, clientOfSession, sessionIdFor } from "./client.ts";
import type { AskNow } from "./confirm/form.ts";
import { createLegacyQuestions } from "./confirm/legacy-questions.ts";
import { EVENT_STREAM, isToolCall, normalizeArguments, requestIdOf, rpcRefusal } from "./messages.ts";
import type { McpServerOptions } from "./options.ts";
import { createPlainPath } from "./plain-path.ts";
import { readPlainHttpRequest } from "./plain-request.ts";
import { createSdkPath } from "./sdk-path.ts";
import { prepareServer, type ServerSetup } from "./server.ts";

const SESSION_HEADER = "mcp-session-id";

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
  return createEndpoint(
    kit,
    options,
    (context) => createService(prepareServer(kit, options), context, maxBodyBytesOf(kit)),
  );
}

function createService(setup: ServerSetup, context: EndpointContext, maxBytes: number): Service {
  const servePlain = createPlainPath(setup, context);
  const sdk = createSdkPath(setup, context);
  const questions = createLegacyQuestions();
  // A JSON-RPC error must repeat the request's id, and only `serve` has read the body.
  const refusedIds = new WeakMap<Incoming, unknown>();

  async function serve(incoming: Incoming): Promise<Reply> {
    const auth = await context.authenticate(incoming);
    if (incoming.method !== "POST") throw wrongMethod(["POST"]);
    const body = await readJson(incoming, maxBytes);
    if (body === undefined) throw notJson("The body is empty: send a JSON-RPC message");
    try {
      (Array.isArray(body) ? body : [body]).forEach(normalizeArguments);
      return await serveMessage(incoming, body, auth);
    } catch (error) {
      refusedIds.set(incoming, requestIdOf(body));
      throw error;
    }
  }

  function serveMessage(incoming: Incoming, body: unknown, auth: AuthInfo | undefined): Awaitable<Reply> {
    const session = incoming.header(SESSION_HEADER);
    const client = clientOfSession(session);
    const plain = readPlainHttpRequest(incoming, body, setup);
    const respond = (askNow: AskNow): Promise<Reply> =>
      plain
        ? servePlain(incoming, plain, auth, { client, askNow })
        : sdk.serve(incoming, body, auth, { client, askNow });

    if (canElicit(client) && mayAsk(body) && prefersStream(incoming, EVENT_STREAM)) {
      return questions.serve(session!, body, respond);
    }
    if (plain) return respond(cannotAsk);
    return questions.receive(session, body) ?? respond(cannotAsk).then((reply) => withSession(reply, body));
  }

  function mayAsk(body: unknown): boolean {
    if (!isToolCall(body)) return false;
    return !!setup.kit.tools.capabilityOf(String(body.params.name), fieldsOf(body.params.arguments))
      ?.confirms;
  }

  return {
    serve,
    refusal: (error, incoming) => rpcRefusal(error, refusedIds.get(incoming)),
    close: sdk.close,
  };
}

function cannotAsk(): Promise<undefined> {
  return Promise.resolve(undefined);
}

/** Gives the reply to a legacy `initialize` the session id that holds what the client declared. */
function withSession(reply: Reply, body: unknown): Reply {
  const id = reply.status === 200 && isInitializeRequest(body) && sessionIdFor(body.params.capabilities);
  if (id) reply.headers[SESSION_HEADER] = id;
  return reply;
}
