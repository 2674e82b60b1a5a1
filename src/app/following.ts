import { sleep, stopwatch } from "../base/timers.ts";
import type { Action } from "../core/contract/wire.ts";

/** The least time between two waits, so that a record that changes all the time costs a few calls a second. */
const LEAST_GAP_MS = 300;

/** The pause after a wait that was answered at once with no news, and the longest after failures. */
const [IDLE_GAP_MS, LONGEST_GAP_MS] = [1000, 15_000];

/** Makes one wait, and says whether it was answered. */
export type Wait = (action: Action, signal: AbortSignal) => Promise<boolean>;

/**
 * Returns a function to call with the wait for what is shown, or with nothing. It repeats that wait until it is
 * given another. The old one is then aborted, since a browser holds only six connections to a server.
 */
export function createFollower(wait: Wait): (action: Action | undefined) => void {
  let followed: string | undefined;
  let stop: AbortController | undefined;
  let sinceLast = (): number => Infinity;

  async function follow(action: Action, signal: AbortSignal): Promise<void> {
    let gap = LEAST_GAP_MS;
    while (true) {
      await sleep(Math.max(gap - sinceLast(), 0), signal);
      if (signal.aborted) return;
      sinceLast = stopwatch();
      const isAnswered = await wait(action, signal);
      gap = isAnswered ? IDLE_GAP_MS : Math.min(Math.max(gap * 2, IDLE_GAP_MS), LONGEST_GAP_MS);
    }
  }

  return (action) => {
    const key = action && JSON.stringify([action.capability, action.args]);
    if (key === followed) return;
    followed = key;
    stop?.abort();
    stop = new AbortController();
    if (action) follow(action, stop.signal);
  };
}
