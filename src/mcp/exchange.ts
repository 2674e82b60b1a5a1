// The SDK checks and answers every request. For one that needs no stream, these take the answer from it as a
// message, since the Response and the stream that it would wrap around that cost more than the rest of a call.
import {
  classifyInboundRequest,
  createMcpHandler,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type Server,
  SUPPORTED_PROTOCOL_VERSIONS,
  type Transport,
} from "@modelcontextprotocol/server";
import { isObject } from "../base/objects.ts";
import type { Incoming } from "../host/exchange.ts";

/** Whether a body is one request of the 2025 protocol, in a version that the SDK speaks. */
export function isLegacyRequest(incoming: Incoming, body: unknown): body is JSONRPCRequest {
  const version = incoming.header("mcp-protocol-version") ?? undefined;
  if (!isObject(body) || body.id === undefined) return false;
  if (version !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) return false;
  // The modern era is claimed in `_meta`, so most requests are spared the SDK's closer look.
  if (Object(body.params)._meta === undefined) return isJSONRPCRequest(body);
  const route = classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader: version, body });
  return route.kind === "legacy" && (route.reason === "no-claim" || route.reason === "initialize");
}

/** Hands such a request to a server, and resolves to its response. */
export function exchangeLegacy(server: Server, request: JSONRPCRequest): Promise<JSONRPCMessage> {
  return new Promise((resolve, reject) => {
    const transport: Transport = {
      start: () => Promise.resolve(),
      close: () => Promise.resolve(),
      send(message: JSONRPCMessage): Promise<void> {
        if (!("method" in message)) resolve(message);
        return Promise.resolve();
      },
    };
    server.connect(transport).then(() => transport.onmessage!(request)).catch(reject);
  });
}

/**
 * Hands a request to a server through the SDK's handler. Resolves to a modern result as it is sent, and to the
 * handler's Response for all else, since the status of an error is the SDK's to choose.
 */
export function exchangeModern(
  server: Server,
  request: Request,
  parsedBody: unknown,
): Promise<JSONRPCMessage | Response> {
  return new Promise((resolve, reject) => {
    const connect = server.connect.bind(server);
    function connectAndListen(transport: Transport): Promise<void> {
      const send = transport.send.bind(transport);
      transport.send = (message, options) =>
        "result" in message ? Promise.resolve(resolve(message)) : send(message, options);
      return connect(transport);
    }
    // The handler never hears that this exchange has ended, so it must not outlive the request.
    createMcpHandler(({ era }) =>
      era === "modern" ? Object.assign(server, { connect: connectAndListen }) : server
    )
      .fetch(request, { parsedBody }).then(resolve, reject);
  });
}
