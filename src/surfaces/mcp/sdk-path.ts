import {
  createMcpHandler,
  isLegacyRequest,
  type JSONRPCMessage,
  type McpServer,
} from "@modelcontextprotocol/server";
import { fieldsOf } from "../../base/objects.ts";
import type { AuthInfo } from "../../contract/kit.ts";
import { prefersStream } from "../hosting/accept.ts";
import type { EndpointContext } from "../hosting/endpoint.ts";
import { type Incoming, jsonReply, type Reply, replyOf } from "../hosting/exchange.ts";
import { createChallengeRouter } from "./challenge.ts";
import type { LegacyClient, OwnConnection } from "./install.ts";
import { EVENT_STREAM, isToolCall } from "./messages.ts";
import { createPacedStream } from "./paced-stream.ts";
import { createServer, type ServerSetup } from "./server.ts";

/** The SDK's HTTP handler, behind the kit's rules for sign-in and streams. */
export interface SdkPath {
  /** Responds to any body, valid or not. */
  serve(incoming: Incoming, body: unknown, auth: AuthInfo | undefined, legacy: LegacyClient): Promise<Reply>;
  /** Ends the streams that are still open. */
  close(): Promise<void>;
}

const MCP_HEADERS = ["mcp-protocol-version", "mcp-method", "mcp-name"];
const CLIENT_CLOSED_REQUEST = 499;

/** Creates the path for every request that is not plain. */
export function createSdkPath(setup: ServerSetup, context: EndpointContext): SdkPath {
  const serverFactories = new WeakMap<Request, () => McpServer>();
  const handler = createMcpHandler(({ requestInfo }) => serverFactories.get(requestInfo!)!(), {
    legacy: setup.servesLegacy ? "stateless" : "reject",
    keepAliveMs: 5000, // within Bun's idle limit, however the handler is mounted
  });

  async function serve(
    incoming: Incoming,
    body: unknown,
    auth: AuthInfo | undefined,
    legacy: LegacyClient,
  ): Promise<Reply> {
    const isCall = isToolCall(body);
    const isBatch = Array.isArray(body);
    // A tool call runs `principal` itself. For other requests `listFor` runs it, and throws if the caller is
    // refused.
    const needsPrincipal = !isCall && (isBatch || fieldsOf(body).id !== undefined);
    const visibleTools = needsPrincipal ? await setup.kit.tools.listFor(auth) : undefined;

    const wantsProgress = isCall && fieldsOf(body.params._meta).progressToken !== undefined;
    const wantsStream = (wantsProgress || isBatch) && prefersStream(incoming, EVENT_STREAM);
    const progressStream = isCall && wantsStream ? createPacedStream() : undefined;
    const { challenge, decideStatus } = createChallengeRouter(incoming, context);
    if (isBatch) decideStatus(); // one call's refusal must not replace the other calls' results

    const connection: OwnConnection = {
      auth: () => auth,
      callOptions: ({ surface, traceparent, onProgress }) =>
        context.callOptions(incoming, {
          surface,
          traceparent,
          onProgress: onProgress && progressStream?.pace(onProgress),
        }),
      track: context.track,
      challenge,
      legacy,
    };
    const request = requestForSdk(incoming);
    serverFactories.set(request, () => createServer(setup, connection, visibleTools));
    let reply = await replyOf(await handler.fetch(request, { parsedBody: body }));

    if (!(reply.body instanceof ReadableStream)) {
      progressStream?.release();
    } else if (progressStream) {
      // This waits for the first event, so that a call that is refused at once can still get its status.
      reply.body = await progressStream.carry(reply.body);
    } else if (!wantsStream && await isLegacyRequest(request, body)) {
      reply = await asJson(reply.body, isBatch);
    }

    const refusal = decideStatus();
    if (!refusal) return reply;
    if (reply.body instanceof ReadableStream) await reply.body.cancel();
    throw refusal;
  }

  return { serve, close: handler.close };
}

/** The body is parsed already, and the kit chooses the reply's type, so the SDK is told that both are fine. */
function requestForSdk(incoming: Incoming): Request {
  const headers = new Headers({
    accept: `application/json, ${EVENT_STREAM}`,
    "content-type": "application/json",
  });
  for (const name of MCP_HEADERS) {
    const value = incoming.header(name);
    if (value !== null) headers.set(name, value);
  }
  return new Request("http://localhost/mcp", { method: "POST", headers, signal: incoming.signal });
}

/**
 * The SDK responds to every legacy request with an event stream. This converts that stream to a JSON reply.
 */
async function asJson(stream: ReadableStream<Uint8Array>, isBatch: boolean): Promise<Reply> {
  const messages: JSONRPCMessage[] = (await new Response(stream).text()).split("\n")
    .filter((line) => line.startsWith("data: {"))
    .map((line) => JSON.parse(line.slice("data: ".length)));
  const responses = messages.filter((message) => !("method" in message));
  if (isBatch) return jsonReply(200, responses);
  return responses[0]
    ? jsonReply(200, responses[0])
    : { status: CLIENT_CLOSED_REQUEST, headers: {}, body: null };
}
