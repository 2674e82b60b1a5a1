import {
  classifyInboundRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type Server,
  SUPPORTED_PROTOCOL_VERSIONS,
  type Transport,
} from "@modelcontextprotocol/server";
import { type Incoming, jsonReply, type Reply } from "../host/exchange.ts";
import { isObject } from "../schema/json.ts";

/** Whether a body is one request of the 2025 protocol, in a version that the SDK speaks. */
export function isLegacyRequest(incoming: Incoming, body: unknown): body is JSONRPCRequest {
  const version = incoming.header("mcp-protocol-version") ?? undefined;
  if (!isObject(body) || body.id === undefined) return false;
  if (version !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) return false;
  const route = classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader: version, body });
  return route.kind === "legacy" && (route.reason === "no-claim" || route.reason === "initialize");
}

/**
 * Hands one request to a server and replies with its response, as JSON. The SDK's own legacy transport
 * would open an event stream for it, which costs more than all the rest of the call.
 */
export function exchangeOnce(server: Server, request: JSONRPCRequest): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const transport: Transport = {
      start: () => Promise.resolve(),
      close: () => Promise.resolve(),
      send(message: JSONRPCMessage): Promise<void> {
        if (!("method" in message)) resolve(jsonReply(200, message));
        return Promise.resolve();
      },
    };
    server.connect(transport).then(() => transport.onmessage!(request)).catch(reject);
  });
}
