import { type Timer, timerDelay, unref } from "../../../base/timers.ts";
import type { Runtime } from "../../call/call.ts";
import { Trace } from "../../call/trace.ts";
import type { StoredTimer } from "../../storage/scheduler.ts";
import { fire } from "./fire.ts";

/** How many timers a worker runs at once, by default. */
export const CONCURRENCY = 10;

/** How often an idle worker asks for timers. */
export const POLL_MS = 200;

/** How often a worker asks while its scheduler is down. */
const FAILED_POLL_MS = 2000;

/** The part of a worker that takes timers, runs them and renews their leases. */
export interface Runner {
  /** Starts as many due timers as there is room for, and returns how long to pause. Never rejects. */
  takeSome(): Promise<number>;
  /** Waits for the timers that are running now, and returns how many there were. */
  finish(): Promise<number>;
}

/** Creates a runner. It calls `onRoom` when it was full and a timer has ended. */
export function createRunner(runtime: Runtime, concurrency: number, onRoom: () => void): Runner {
  const { scheduler } = runtime;
  const report = (error: unknown): void => new Trace(runtime.hooks).report(error, "timer");
  const running = new Map<StoredTimer, Promise<unknown>>();
  let nextRenewal: Timer | undefined;

  function renewLater(): void {
    nextRenewal = setTimeout(renew, timerDelay(scheduler.leaseMs / 3));
    unref(nextRenewal);
  }

  function renew(): void {
    renewLater();
    const ids = [...running.keys()].map(({ id }) => id);
    // It is not awaited, so that one silent connection does not hold up the next renewal.
    Promise.resolve().then(() => scheduler.renew(ids)).catch(report);
  }

  function start(timer: StoredTimer): void {
    if (!running.size) renewLater();
    const done = fire(runtime, timer, Date.now).catch(report).finally(() => {
      if (running.size === concurrency) onRoom();
      running.delete(timer);
      if (!running.size) clearTimeout(nextRenewal);
    });
    running.set(timer, done);
  }

  return {
    async takeSome(): Promise<number> {
      const room = concurrency - running.size;
      try {
        const timers = room ? await scheduler.take(room, Date.now()) : [];
        timers.forEach(start);
        // Even with more to do it pauses for a tick, or timers in memory would keep the event loop to themselves.
        return room && timers.length === room ? 0 : POLL_MS;
      } catch (error) {
        report(error);
        return FAILED_POLL_MS;
      }
    },
    finish: async () => (await Promise.all(running.values())).length,
  };
}
