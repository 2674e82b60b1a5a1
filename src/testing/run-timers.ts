import type { Kit } from "../contract/kit.ts";
import { runtimeOf } from "../core/call/runtime-of.ts";

/** How many wake-ups one run takes before it decides that they will never end. */
const MAX_WAKE_UPS = 100_000;

/**
 * Runs a kit's timers without waiting for them: all that are due within `aheadMs` from now, in order, with their
 * retries and the timers that they set. It delivers events too. It resolves to the number of transitions that succeeded. The `now` of `execute`
 * moves ahead with them. It works with the schedulers in memory and on SQLite.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { runTimers } from "@afford/chat-kit/testing";
 *
 * declare const kit: Kit;
 *
 * await runTimers(kit, { aheadMs: 15 * 60_000 }); // expires the orders that are unpaid for 15 minutes
 * ```
 */
export async function runTimers(
  kit: Omit<Kit, "call">,
  { aheadMs = 0 }: { aheadMs?: number } = {},
): Promise<number> {
  const runtime = runtimeOf(kit, "runTimers");
  if (!(Number.isFinite(aheadMs) && aheadMs >= 0)) {
    throw new TypeError("Cannot run timers: `aheadMs` must be a number of milliseconds, 0 or more");
  }
  let [reached, transitions] = [0, 0];
  for (let wakeUps = 0; wakeUps < MAX_WAKE_UPS; wakeUps++) {
    const [wakeUp] = await runtime.scheduler.take(1, Date.now() + aheadMs, []);
    if (!wakeUp) return transitions;
    reached = Math.max(reached, wakeUp.at);
    if (await runtime.wake(wakeUp, { now: () => Math.max(reached, Date.now()) })) transitions++;
    await runtime.scheduler.remove([wakeUp.id]);
  }
  throw new RangeError(
    `Cannot run timers: more were still due after ${MAX_WAKE_UPS} had run; check for a transition that repeats for ever, or lower \`aheadMs\``,
  );
}
