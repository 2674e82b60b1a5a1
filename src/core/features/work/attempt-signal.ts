import { type Timer, timerDelay } from "../../../base/timers.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Trace } from "../../call/trace.ts";

/** How long an attempt may take to end once it has been aborted. */
const GRACE_MS = 1000;

/** The signal of one attempt, which aborts when the attempt has taken too long or its worker stops. */
export class AttemptSignal {
  readonly #controller = new AbortController();
  readonly #stopping: AbortSignal | undefined;
  #timeout: Timer | undefined;

  readonly #onStop = (): void => {
    this.end();
    this.#controller.abort(this.#stopping!.reason);
  };

  constructor(stopping: AbortSignal | undefined) {
    this.#stopping = stopping;
    stopping?.addEventListener("abort", this.#onStop);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Starts the time, or starts it again. An attempt that ignores the signal is reported, since it may never end. */
  start(timeoutMs: number, trace: Trace): void {
    if (timeoutMs === Infinity) return;
    const message = `The attempt took longer than ${timeoutMs} ms`;
    const report = (): void =>
      trace.report(
        new Error(`${message}, and is still running; pass \`signal\` to what it is waiting for`),
        trace.subscriber ? "subscriber" : "timer",
      );
    clearTimeout(this.#timeout);
    this.#timeout = setTimeout(() => {
      this.#timeout = setTimeout(report, GRACE_MS);
      this.#controller.abort(new ChatKitError("UNAVAILABLE", message, { kind: "timeout" }));
    }, timerDelay(timeoutMs));
  }

  /** Call this when the attempt has ended. */
  end(): void {
    clearTimeout(this.#timeout);
    this.#stopping?.removeEventListener("abort", this.#onStop);
  }
}
