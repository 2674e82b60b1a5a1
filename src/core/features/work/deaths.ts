// A wake-up that comes back shows that its worker died, but not why. It may only have waited beside the one that killed
// the process. So such wake-ups run again one at a time, each under a stored mark, and only a second death counts.
import { digest } from "../../../base/digest.ts";
import { sleep } from "../../../base/timers.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Runtime } from "../../call/call.ts";
import type { Retrying } from "../../declare/operation.ts";
import type { Scheduler } from "../../storage/scheduler.ts";
import { fromScheduler } from "./rows.ts";
import { afterAttempt, type Task } from "./task.ts";

/** After this long the next one starts, so that one that hangs does not hold up the rest. */
const TURN_MS = 5000;

const MARK_KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/** Wraps the function that deals with wake-ups, and tells it of those that have died twice. */
export function watchingForDeaths(scheduler: Scheduler, wake: Runtime["wake"]): Runtime["wake"] {
  let nextTurn = Promise.resolve();

  return async (wakeUp, waking) => {
    if (!wakeUp.isRepeat) return await wake(wakeUp, waking);
    const [ownTurn, ended] = [nextTurn, new AbortController()];
    nextTurn = ownTurn.then(() => sleep(TURN_MS, ended.signal));
    try {
      await ownTurn;
      if (waking.signal?.aborted) return false;
      const [name, value, keepUntil] = [digest("repeat", wakeUp.id), "{}", Date.now() + MARK_KEPT_MS];
      const marked = await fromScheduler(scheduler.write([{ name, expected: undefined, value, keepUntil }]));
      const hasRun = await wake(wakeUp, { ...waking, hasDiedTwice: !marked.length });
      if (!waking.signal?.aborted) {
        await fromScheduler(scheduler.write([{ name, expected: value, value: undefined }]));
      }
      return hasRun;
    } finally {
      ended.abort();
    }
  };
}

/** The failure of an attempt that never ended. */
export function death(): ChatKitError {
  return new ChatKitError("INTERNAL", "The worker died or lost its connection during two attempts in a row");
}

/** A task after two attempts that never ended. */
export function afterDeaths<T extends Task>(task: T, retrying: Retrying, now: number): T {
  return afterAttempt({ ...task, attempts: task.attempts + 1 }, death(), retrying, now);
}
