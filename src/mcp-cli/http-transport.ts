import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { sleep } from "../base/timers.ts";

/** The error of a request whose answer never came. Its code is one that neither JSON-RPC nor MCP uses. */
export const HUNG_UP = { code: -1000, message: "The server hung up before it answered" };
const GOODBYE_MS = 2000;

/** The SDK's HTTP transport, for a program that waits with no deadline and then leaves. */
export class HttpTransport extends StreamableHTTPClientTransport {
  /** Fails a request whose stream ends with no answer. The SDK would wait for its timeout. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // The client ignores this where the request has had its answer.
    const onRequestStreamEnd = (): void =>
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error: HUNG_UP });
    return super.send(message, { onRequestStreamEnd, ...options });
  }

  /** Also ends the session, which a server of the older era would keep. */
  override async close(): Promise<void> {
    const ended = new AbortController();
    this.terminateSession().catch(() => {}).finally(() => ended.abort());
    await sleep(GOODBYE_MS, ended.signal);
    await super.close();
  }
}
