import { toChatKitError } from "../../contract/error.ts";
import type { Progress } from "../../contract/wire.ts";
import type { Reply } from "../hosting/exchange.ts";

type Frame = (event: "progress" | "result" | "error", data: unknown) => string;

/** The media types in which a call can be streamed. */
export const FRAMES: ReadonlyMap<string, Frame> = new Map<string, Frame>([
  ["text/event-stream", (event, data) => `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`],
  [
    "application/x-ndjson",
    (event, data) => `${JSON.stringify(event === "progress" ? { progress: data } : data)}\n`,
  ],
]);

/**
 * Streams a call's progress, and then its body or its error. The reply waits for the first event, so that a
 * call that is refused before it reports anything rejects, and gets its own status.
 */
export function streamCall(
  type: string,
  run: (onProgress: (progress: Progress) => Promise<void>) => Promise<unknown>,
): Promise<Reply> {
  const frame = FRAMES.get(type)!;
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const writer = writable.getWriter();
  const encoder = new TextEncoder();
  const headers = {
    "content-type": type,
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  };

  return new Promise((resolve, reject) => {
    let started = false;
    // Resolves when the caller has read it, which is the back-pressure.
    function send(...event: Parameters<Frame>): Promise<void> {
      started = true;
      resolve({ status: 200, headers, body: readable });
      return writer.write(encoder.encode(frame(...event)));
    }
    run((progress) => send("progress", progress))
      .then(
        (body) => send("result", body),
        (thrown) => started ? send("error", toChatKitError(thrown).toJSON()) : reject(thrown),
      )
      .then(() => writer.close())
      .catch(() => {}); // the caller has gone
  });
}
