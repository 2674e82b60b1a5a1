import { toJson } from "../../base/json.ts";
import { pick } from "../../base/objects.ts";
import type { Call } from "../call.ts";
import type { Progress } from "../contract/wire.ts";

/** How long a listener may keep `execute`, and with it the record's lock, waiting on one report. */
const PATIENCE_MS = 30_000;

const DONE = Promise.resolve();
const unheard = (): Promise<void> => DONE;

/** The `progress` that `execute` is given. A listener that fails, stalls or aborts is dropped. */
export function progressFor(call: Call): (report: Progress) => Promise<void> {
  const { onProgress, signal } = call.options;
  if (!onProgress) return unheard;
  let gone = false;

  function delivered(delivery: unknown): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(drop, PATIENCE_MS);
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
    if (gone || signal?.aborted || call.step !== "execute") return;
    let json: Progress;
    try {
      json = toJson(pick(report, ["progress", "total", "message", "data"])) as Progress;
    } catch (error) {
      return call.report(error);
    }
    try {
      const delivery = onProgress(json);
      if (delivery) await delivered(delivery);
    } catch {
      gone = true;
    }
  };
}
