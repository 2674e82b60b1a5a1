import { toJson } from "../../base/json.ts";
import { pick } from "../../base/objects.ts";
import type { Call } from "../call/call.ts";
import type { Progress } from "../../contract/wire.ts";

/** How long a listener may keep `execute`, and with it the record's lock, waiting on one report. */
const LISTENER_TIMEOUT_MS = 30_000;

const DONE = Promise.resolve();
const ignore = (): Promise<void> => DONE;

/** The `progress` that `execute` is given. A listener that fails, stalls or aborts is dropped. */
export function progressFor(
  call: Call,
  execution: { hasEnded: boolean },
): (report: Progress) => Promise<void> {
  const { onProgress, signal } = call.options;
  if (!onProgress) return ignore;
  let gone = false;

  function delivered(delivery: unknown): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(drop, LISTENER_TIMEOUT_MS);
      function finish(): void {
        clearTimeout(timer);
        signal?.removeEventListener("abort", drop);
        resolve();
      }
      function drop(): void {
        gone = true;
        finish();
      }
      signal?.addEventListener("abort", drop);
      Promise.resolve(delivery).then(finish, drop);
    });
  }

  return async (report) => {
    if (gone || signal?.aborted || execution.hasEnded) return;
    let json: Progress;
    try {
      const { chunk } = call.operation;
      let data = chunk && report.data !== undefined ? chunk.parse(report.data) : report.data;
      if (chunk && data instanceof Promise) data = await data;
      json = toJson({ ...pick(report, ["progress", "total", "message"]), data }) as Progress;
    } catch (error) {
      return call.trace.report(error, "execute");
    }
    if (execution.hasEnded) return;
    try {
      const delivery = onProgress(json);
      if (delivery) await delivered(delivery);
    } catch {
      gone = true;
    }
  };
}
