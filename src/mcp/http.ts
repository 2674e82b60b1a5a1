import { createMcpHandler, type JSONRPCMessage } from "@modelcontextprotocol/server";
import { ChatKitError } from "../core/contract/error.ts";
import type { CallOptions, Kit } from "../core/contract/kit.ts";
import { bearerChallenge, needsChallenge } from "../host/auth.ts";
import { notJson, readJson } from "../host/body.ts";
import {
  createEndpoint,
  type Endpoint,
  type Facilities,
  type HostOptions,
  type Service,
} from "../host/endpoint.ts";
import { prefersStream } from "../host/accept.ts";
import { type Incoming, type Reply, replyOf } from "../host/exchange.ts";
import { type FetchHandler, toFetchHandler } from "../host/fetch.ts";
import { wrongMethod } from "../host/status.ts";
import { challengeMeta, wantsChallengeInResult } from "./chatgpt.ts";
import { exchangeLegacy, exchangeModern, isLegacyRequest } from "./exchange.ts";
import { isToolCall, mendArguments, requestIdOf, rpcRefusal } from "./messages.ts";
import type { McpServerOptions } from "./options.ts";
import { createPacedStream } from "./paced-stream.ts";
import { batchReply, messageReply } from "./reply.ts";
import { type Connection, prepareServers, type Servers } from "./server.ts";

/** How a kit is served as MCP over HTTP. */
export interface McpHttpOptions extends McpServerOptions, HostOptions {}

/** A whole MCP host over stateless HTTP, for both eras of the protocol. It answers on any path. */
export function createMcpFetchHandler(kit: Kit, options: McpHttpOptions): FetchHandler {
  return toFetchHandler(createMcpEndpoint(kit, options));
}

/** MCP over HTTP, for any adapter. */
export function createMcpEndpoint(kit: Kit, options: McpHttpOptions): Endpoint {
  return createEndpoint(options, (facilities) => createService(prepareServers(kit, options), facilities));
}

function createService({ kit, create }: Servers, facilities: Facilities): Service {
  const sdk = createMcpHandler(({ requestInfo }) => create((requestInfo as SdkRequest).connection), {
    keepAliveMs: 5000, // within Bun's idle limit, however the handler is mounted
  });

  const refusedIds = new WeakMap<Incoming, unknown>();

  async function serve(incoming: Incoming): Promise<Reply> {
    const auth = await facilities.authenticate(incoming);
    if (incoming.method !== "POST") throw wrongMethod(["POST"]);
    const body = await readJson(incoming);
    if (body === undefined) throw notJson("The body is empty: send a JSON-RPC message");
    try {
      return await serveMessage(incoming, body, auth);
    } catch (error) {
      refusedIds.set(incoming, requestIdOf(body));
      throw error;
    }
  }

  async function serveMessage(incoming: Incoming, body: unknown, auth: Connection["auth"]): Promise<Reply> {
    (Array.isArray(body) ? body : [body]).forEach(mendArguments);

    // A call finds out for itself whether `principal` takes the caller. Any other request asks here.
    const onlyCalls = isToolCall(body);
    const asks = !onlyCalls && (Array.isArray(body) || Object(body).id !== undefined);
    const listed = asks ? await kit.listFor(auth) : undefined;
    const streams = wantsProgress(incoming, body);
    const watch = watchCall(kit, incoming, streams, facilities);
    const refusalMeta: Connection["refusalMeta"] = async (error) =>
      wantsChallengeInResult(incoming, error)
        ? challengeMeta(await facilities.challenge(incoming, error) ?? bearerChallenge(error))
        : undefined;
    const connection = { auth, listed, onlyCalls, call: watch.call, refusalMeta };
    const answer = await exchange(incoming, body, connection, streams);
    const reply = "jsonrpc" in answer ? messageReply(answer) : await replyOf(answer);
    if (
      Array.isArray(body) && reply.body instanceof ReadableStream &&
      !prefersStream(incoming, "text/event-stream")
    ) {
      return batchReply(reply.body);
    }

    // Hosts start their sign-in on a status, so a stream's is held back until the call has got past it.
    const refusal = onlyCalls && reply.status === 200 ? await watch.admitted(reply) : undefined;
    if (refusal) throw refusal;
    return reply;
  }

  function exchange(
    incoming: Incoming,
    body: unknown,
    connection: Connection,
    streams: boolean,
  ): Promise<JSONRPCMessage | Response> {
    if (!streams && isLegacyRequest(incoming, body)) return exchangeLegacy(create(connection), body);
    if (!streams && (connection.onlyCalls || Object(body).method === "tools/list")) {
      return exchangeModern(create(connection), sdkRequest(incoming), body);
    }
    const request = Object.assign(sdkRequest(incoming), { signal: incoming.signal, connection });
    return sdk.fetch(request, { parsedBody: body });
  }

  return {
    serve,
    refusal: (error, incoming) => rpcRefusal(error, refusedIds.get(incoming)),
    close: sdk.close,
  };
}

function wantsProgress(incoming: Incoming, body: unknown): boolean {
  return isToolCall(body) && Object(body.params._meta).progressToken !== undefined &&
    prefersStream(incoming, "text/event-stream");
}

interface Watch {
  call: Kit["call"];
  /** Resolves once the call has reported progress or ended, with its refusal if signing in could mend it. */
  admitted(reply: Reply): Promise<ChatKitError | undefined>;
}

/** Gives a request's call what only HTTP knows, and watches how it begins. */
function watchCall(
  kit: Kit,
  incoming: Incoming,
  streams: boolean,
  { track, callOptions }: Facilities,
): Watch {
  const fromHttp = callOptions(incoming);
  let refusal: ChatKitError | undefined;
  const stream = streams ? createPacedStream() : undefined;
  const paced = (notify: CallOptions["onProgress"]): CallOptions["onProgress"] =>
    stream && notify && (async (progress) => {
      await notify(progress);
      await stream.caughtUp();
    });
  return {
    call: (name, args, auth, options = {}) =>
      track(kit.call(name, args, auth, {
        ...options,
        ...fromHttp,
        traceparent: options.traceparent ?? fromHttp.traceparent,
        onProgress: paced(options.onProgress),
      })).catch((error) => {
        if (ChatKitError.is(error) && needsChallenge(error) && !wantsChallengeInResult(incoming, error)) {
          refusal = error;
        }
        throw error;
      }),
    async admitted(reply): Promise<ChatKitError | undefined> {
      if (reply.body instanceof ReadableStream) {
        reply.body = await (stream ?? createPacedStream()).carry(reply.body);
        if (refusal) await reply.body.cancel();
      } else stream?.release();
      return refusal;
    },
  };
}

type SdkRequest = Request & { connection: Connection };

// The body is parsed and a reply's type is ours to choose, so the SDK's checks of these two have no more to do.
const SETTLED_HEADERS = new Map([
  ["accept", "application/json, text/event-stream"],
  ["content-type", "application/json"],
]);

/** What the SDK reads of a request whose body it is given. A real Request would cost as much as the call. */
function sdkRequest(incoming: Incoming): Request {
  const get = (name: string): string | null =>
    SETTLED_HEADERS.get(name) ?? incoming.header(name.toLowerCase());
  const headers = { get, has: (name: string) => get(name) !== null };
  return { method: "POST", headers, body: null } as unknown as Request;
}
