import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { sleep } from "../../base/timers.ts";

/** The error of a request that got no response. Neither JSON-RPC nor MCP uses this code. */
const CONNECTION_CLOSED = {
  code: -1000,
  message: "The server closed the connection before it responded",
};
const END_SESSION_TIMEOUT_MS = 2000;

/** The SDK's HTTP transport, for a program that makes one call, often with no timeout, and then exits. */
export class HttpTransport extends StreamableHTTPClientTransport {
  /** Fails a request whose stream ends with no response. The SDK would wait for its timeout. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // The client ignores this if the request already has its response.
    const onRequestStreamEnd = (): void =>
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error: CONNECTION_CLOSED });
    return super.send(message, { onRequestStreamEnd, ...options });
  }

  /** Also ends the session, which a server of the older era would keep. */
  override async close(): Promise<void> {
    const ended = new AbortController();
    this.terminateSession().catch(() => {}).finally(() => ended.abort());
    await sleep(END_SESSION_TIMEOUT_MS, ended.signal);
    await super.close();
  }
}
