import { type Timer, timerDelay } from "../../../base/timers.ts";
import { ChatKitError } from "../../../contract/error.ts";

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

  /** Starts the time, or starts it again. */
  start(timeoutMs: number): void {
    if (timeoutMs === Infinity) return;
    const message = `The attempt took longer than ${timeoutMs} ms`;
    clearTimeout(this.#timeout);
    this.#timeout = setTimeout(
      () => this.#controller.abort(new ChatKitError("UNAVAILABLE", message, { kind: "timeout" })),
      timerDelay(timeoutMs),
    );
  }

  /** Call this when the attempt has ended. */
  end(): void {
    clearTimeout(this.#timeout);
    this.#stopping?.removeEventListener("abort", this.#onStop);
  }
}

/** The failure of an attempt that never ended, as its wake-up shows by coming back. */
export function interruption(): ChatKitError {
  return new ChatKitError("INTERNAL", "The worker died or lost its connection during the attempt");
}
