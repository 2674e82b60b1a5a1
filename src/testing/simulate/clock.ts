// Time in a simulated run. It stands still between waits, so a slow machine gets the same run as a fast one.
import type { Runtime } from "../../core/call/call.ts";
import { restart } from "../../core/features/work/failure-resource.ts";

/** The clock starts this far ahead, so that what a product dates by the real time is never in its future. */
const HEAD_START_MS = 60_000;

/** How often one transition runs in one wait. One that repeats each second would run millions of times. */
export const MAX_WAKE_UPS = 2000;

/** Takes over a kit's time, and runs its timers. */
export class Clock {
  /** The transitions that have run so often in a wait that they were held back for the rest of it. */
  readonly heldBack = new Set<string>();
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
    const [counts, held]: [Map<string, number>, string[]] = [new Map(), []];
    while (true) {
      const [wakeUp] = await scheduler.take(1, Math.max(until, Date.now()), held);
      this.#time = Math.max(this.#time, wakeUp?.at ?? until);
      if (!wakeUp) return;
      await wake(wakeUp, { now: this.now });
      await scheduler.remove([wakeUp.id]);

      const { group } = wakeUp;
      counts.set(group, (counts.get(group) ?? 0) + 1);
      if (counts.get(group) === MAX_WAKE_UPS) {
        held.push(group);
        this.heldBack.add(group);
      }
    }
  }

  /** Starts the attempts of what is parked again, as an operator would. Returns how much that was. */
  async restartParked(): Promise<number> {
    const parked = await this.#runtime.scheduler.list(["parked"], "", MAX_WAKE_UPS);
    for (const { name } of parked) await restart(this.#runtime, name);
    return parked.length;
  }
}
