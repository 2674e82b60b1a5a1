import { type Awaitable, isPromise } from "../../base/awaitable.ts";
import { stopwatch, type Timer, unref } from "../../base/timers.ts";
import type { Ledger } from "../storage/ledger.ts";

/** When to try again, and when to stop. */
export interface RetryOptions {
  /** How long to keep trying. */
  timeoutMs: number;
  /** Stops the retries. */
  signal?: AbortSignal;
  /** Whether no caller waits for it, so that a long outage need not keep the process alive. */
  inBackground?: boolean;
  /** Is called for each attempt that fails. Without it, the first failure is final and only silence is retried. */
  onFailure?: OnFailure;
}

/** Is told of an attempt that failed, and of how many have. */
export type OnFailure = (error: unknown, failures: number) => void;

/** How some work at the end of a write went. Where the ledger is slow or down, `retrying` is the work that goes on. */
export interface Ending {
  retrying?: Promise<void>;
}

/** How long work goes on in the background, where nothing else limits that. */
export const MAX_RETRY_MS: number = 24 * 60 * 60 * 1000;

/** How long a caller's reply waits for the ledger, once the write has ended. */
const REPLY_WAIT_MS = 1000;

/** The time that retries are measured against: one lease, and ten seconds at most. */
export function retryWindow({ leaseMs }: Ledger): number {
  return Math.min(leaseMs, 10_000);
}

/**
 * Calls the ledger until one attempt is answered, so `attempt` must be safe to repeat. When an attempt stays
 * silent, as on a dead connection, another starts beside it. The earlier one may still win, since a busy pool
 * looks the same. A ledger that answers synchronously costs no timer and no promise.
 */
export function retry<T>(ledger: Ledger, attempt: () => Awaitable<T>, options: RetryOptions): Awaitable<T> {
  const first = start(attempt);
  if (!isPromise(first)) return first;

  const { timeoutMs, signal, inBackground, onFailure } = options;
  const window = retryWindow(ledger);
  const elapsed = stopwatch();
  return new Promise((resolve, reject) => {
    let timer: Timer | undefined;
    let done = false;
    let failures = 0;
    let lastError: unknown;

    function finish<Value>(settle: (value: Value) => void, value: Value): void {
      done = true;
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
      settle(value);
    }

    function giveUp(): void {
      finish(reject, lastError ?? new Error("The ledger did not answer in time"));
    }

    function tryAgainIn(ms: number): void {
      clearTimeout(timer);
      const left = timeoutMs - elapsed();
      timer = ms < left ? setTimeout(() => watch(start(attempt)), ms) : setTimeout(giveUp, Math.max(left, 0));
      if (inBackground && elapsed() > window) unref(timer);
    }

    function watch(reply: Awaitable<T>): void {
      tryAgainIn(Math.max(window, elapsed()) / 5);
      Promise.resolve(reply).then((value) => finish(resolve, value), (error) => {
        if (done) return;
        if (!onFailure) return finish(reject, error);
        lastError = error;
        tryAgainIn(Math.min(5 * 2 ** ++failures, window / 20));
        onFailure(error, failures);
      });
    }

    signal?.addEventListener("abort", giveUp);
    watch(first);
  });
}

/**
 * Runs work that must not fail its write, and then `onEnd`. It resolves when the work is done, has failed twice, or has
 * taken too long. In the last two cases the work goes on. It never rejects.
 */
export function waitBriefly(
  begin: (onFailure: OnFailure) => Awaitable<void>,
  report: (error: unknown) => void,
  onEnd?: () => void,
): Awaitable<Ending> {
  let stopWaiting = (): void => {};
  const work = begin((error, failures) => {
    // One broken connection is not worth a report.
    if (failures !== 2) return;
    report(error);
    stopWaiting();
  });
  if (!isPromise(work)) {
    onEnd?.();
    return {};
  }

  return new Promise((resolve) => {
    const retrying = work.catch(report).then(onEnd).then(() => stop({}));
    const timer = setTimeout(stopWaiting = () => stop({ retrying }), REPLY_WAIT_MS);
    function stop(ending: Ending): void {
      clearTimeout(timer);
      resolve(ending);
    }
  });
}

function start<T>(attempt: () => Awaitable<T>): Awaitable<T> {
  try {
    return attempt();
  } catch (error) {
    return Promise.reject(error);
  }
}
