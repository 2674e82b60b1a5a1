// Time in a simulated run. It stands still between waits, so a slow machine gets the same run as a fast one.
import type { Runtime } from "../../core/call/call.ts";
import { restart } from "../../core/features/work/failure-resource.ts";

/** The clock starts this far ahead, so that what a product dates by the real time is never in its future. */
const HEAD_START_MS = 60_000;

/** A timer that repeats each second would otherwise run millions of times in one wait. */
const MAX_WAKE_UPS = 2000;

/** Takes over a kit's time, and runs its timers. */
export class Clock {
  readonly #runtime: Runtime;
  #time = Date.now() + HEAD_START_MS;

  readonly now = (): number => this.#time = Math.max(this.#time, Date.now());

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    runtime.now = this.now;
  }

  /** Lets time pass, and runs what becomes due, in order. */
  async wait(ms: number): Promise<void> {
    const [{ scheduler, wake }, until] = [this.#runtime, this.now() + ms];
    for (let count = 0; count < MAX_WAKE_UPS; count++) {
      const [wakeUp] = await scheduler.take(1, Math.max(until, Date.now()), []);
      this.#time = Math.max(this.#time, wakeUp?.at ?? until);
      if (!wakeUp) return;
      await wake(wakeUp, { now: this.now });
      await scheduler.remove([wakeUp.id]);
    }
  }

  /** Starts the attempts of what is parked again, as an operator would. Returns how much that was. */
  async restartParked(): Promise<number> {
    const parked = await this.#runtime.scheduler.list(["parked"], "", MAX_WAKE_UPS);
    for (const { name } of parked) await restart(this.#runtime, name);
    return parked.length;
  }
}
