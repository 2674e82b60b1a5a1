import { sleep, stopwatch } from "../../base/timers.ts";
import type { Action } from "../../contract/wire.ts";

/**
 * The shortest time between two waits, so that a record that changes all the time costs a few calls a second.
 */
const SHORTEST_GAP_MS = 300;

/**
 * The time between waits that return at once with no change, and the longest time after repeated failures.
 */
const [IDLE_GAP_MS, LONGEST_GAP_MS] = [1000, 15_000];

/** Calls a record's `wait` once, and returns whether the call succeeded. */
export type Wait = (action: Action, signal: AbortSignal) => Promise<boolean>;

/**
 * Returns a function that accepts the `wait` action of the shown record, or undefined. The action is repeated
 * until the function is given a different one. The old call is then aborted, because a browser opens only six
 * connections to a server.
 */
export function createFollower(wait: Wait): (action: Action | undefined) => void {
  let followed: string | undefined;
  let stop: AbortController | undefined;
  let sinceLast = (): number => Infinity;

  async function follow(action: Action, signal: AbortSignal): Promise<void> {
    let gap = SHORTEST_GAP_MS;
    while (true) {
      await sleep(Math.max(gap - sinceLast(), 0), signal);
      if (signal.aborted) return;
      sinceLast = stopwatch();
      const succeeded = await wait(action, signal);
      gap = succeeded ? IDLE_GAP_MS : Math.min(Math.max(gap * 2, IDLE_GAP_MS), LONGEST_GAP_MS);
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
