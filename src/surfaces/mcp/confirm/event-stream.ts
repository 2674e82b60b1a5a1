import { unref } from "../../../base/timers.ts";
import type { Reply } from "../../hosting/exchange.ts";
import { EVENT_STREAM } from "../messages.ts";

/** This is within Bun's idle limit. */
const KEEP_ALIVE_MS = 5000;

/** The stream of one call, which carries the server's requests and then the call's own reply. */
export interface EventStream {
  reply: Reply;
  /** Resolves when the first message is sent. */
  opened: Promise<undefined>;
  send(message: object): void;
  /** Sends the body of the call's own reply, and closes. Never rejects. */
  endWith(body: Promise<Reply["body"]>): Promise<void>;
}

/** Creates a stream. `onGone` is called if the client stops reading it. */
export function createEventStream(onGone: () => void): EventStream {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const writer = writable.getWriter();
  writer.closed.catch(onGone);
  const write = (text: string): Promise<void> => writer.write(new TextEncoder().encode(text)).catch(() => {});
  const writeEvent = (json: string): Promise<void> => write(`event: message\ndata: ${json}\n\n`);
  let open: (value: undefined) => void;

  return {
    reply: {
      status: 200,
      headers: {
        "content-type": EVENT_STREAM,
        "cache-control": "no-cache, no-transform",
        "x-accel-buffering": "no",
      },
      body: readable,
    },
    opened: new Promise((resolve) => open = resolve),
    send(message): void {
      open(undefined);
      void writeEvent(JSON.stringify(message));
    },
    async endWith(last): Promise<void> {
      const keepAlive = setInterval(() => write(": keepalive\n\n"), KEEP_ALIVE_MS);
      unref(keepAlive);
      try {
        const body = await last;
        if (typeof body === "string") await writeEvent(body);
        // Each chunk of the SDK's stream is a whole event, so a question can't land inside one.
        if (body instanceof ReadableStream) {
          await body.pipeTo(new WritableStream({ write: (chunk) => writer.write(chunk) }));
        }
        await writer.close();
      } catch (error) {
        await writer.abort(error); // the client has gone
      } finally {
        clearInterval(keepAlive);
      }
    },
  };
}
