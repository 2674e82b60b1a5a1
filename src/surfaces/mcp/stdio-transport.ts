import type { JSONRPCMessage, RequestId, Transport } from "@modelcontextprotocol/server";
import { parseJson } from "../../base/json.ts";
import { decodeUtf8, parseMessage, tooLarge } from "../hosting/body.ts";
import type { Drain } from "../hosting/drain.ts";
import { END_BYTES, type Line, LineBuffer } from "./line-buffer.ts";
import { normalizeArguments, rpcRefusal, unreadableMessage } from "./messages.ts";
import { createBatches } from "./stdio-batches.ts";
import type { StdioPlainPath } from "./stdio-plain-path.ts";

/** A transport that is fed bytes. */
export interface LineTransport extends Transport {
  /** Takes the next bytes from the client. */
  receive(chunk: Uint8Array): void;
  /** Takes the last line, if it had no newline. */
  flush(): void;
}

const NEWLINE = 10;

/**
 * A JSON-RPC transport with one message per line. It replaces the SDK's stdio transport, which silently skips
 * a broken line, closes on an oversize line and drops running calls at the end of input. This transport
 * responds to a bad line with an error and continues. It tracks each request in `drain` until the response is
 * written.
 */
export function createLineTransport(
  write: (line: string) => Promise<void>,
  drain: Drain,
  maxBytes: number,
  plain: StdioPlainPath,
): LineTransport {
  const unanswered = new Map<RequestId, () => void>();
  const batches = createBatches((text) => drain.track(write(text)));
  const line = new LineBuffer(maxBytes);

  function settle(id: unknown): void {
    unanswered.get(id as RequestId)?.();
    unanswered.delete(id as RequestId);
  }

  function deliver({ bytes, oversize }: Line): void {
    let messages: JSONRPCMessage[];
    try {
      if (oversize) throw tooLarge(maxBytes);
      const json = parseMessage(decodeUtf8(bytes));
      if (json === undefined) return;
      normalizeArguments(json);
      // A plain call must not overtake a request that the SDK has yet to start.
      if (!unanswered.size && plain.take(json)) return;
      messages = batches.split(json);
    } catch (thrown) {
      const error = unreadableMessage(thrown);
      transport.onerror?.(error);
      return void drain.track(write(`${JSON.stringify(rpcRefusal(error, idOf(bytes)))}\n`));
    }
    messages.forEach(dispatch);
  }

  function dispatch(message: JSONRPCMessage): void {
    if ("method" in message) {
      // A subscription never gets a response, so a shutdown must not wait for one.
      if ("id" in message && message.method !== "subscriptions/listen") {
        const { id } = message;
        settle(id);
        drain.track(new Promise<void>((resolve) => unanswered.set(id, resolve)));
      }
      if (message.method === "notifications/cancelled") {
        settle(message.params?.requestId);
        plain.cancel(message.params?.requestId, message.params?.reason);
      }
    }
    transport.onmessage?.(message);
  }

  const transport: LineTransport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(transport.onclose?.()),
    async send(message): Promise<void> {
      await (batches.collect(message) ?? write(`${JSON.stringify(message)}\n`));
      if (!("method" in message)) settle(message.id);
    },
    receive(chunk): void {
      for (let start = 0; start < chunk.length;) {
        const newline = chunk.indexOf(NEWLINE, start);
        if (newline < 0) return line.append(chunk.subarray(start));
        deliver(line.take(chunk.subarray(start, newline)));
        start = newline + 1;
      }
    },
    flush: () => deliver(line.take()),
  };
  return transport;
}

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[\w.:-]{0,100}")`;
// Each space and comma can match in only one place. With a choice, a failing match would take exponential time.
const PLAIN_FIELDS = String.raw`[\s,]*(?:"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"[\s,]*)*`;
const ID_AT_START = new RegExp(String.raw`^\s*\{${PLAIN_FIELDS}${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}${PLAIN_FIELDS}\}\s*$`);

/**
 * Finds the id of a message that can't be parsed, if the id comes before or after `params`. A client can't
 * match an error that has no id to its request, and would keep waiting.
 */
function idOf(bytes: Uint8Array): unknown {
  // Not a strict decoder: the line may have been refused for its encoding, and a cut may split a character.
  const decoder = new TextDecoder();
  const id = ID_AT_START.exec(decoder.decode(bytes.subarray(0, END_BYTES))) ??
    ID_AT_END.exec(decoder.decode(bytes.subarray(-END_BYTES)));
  return id && parseJson(id[1]);
}
