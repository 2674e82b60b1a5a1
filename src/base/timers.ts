import { type Awaitable, isPromise } from "./awaitable.ts";

/** A delay that `setTimeout` can keep. One that is longer, or Infinity, would fire at once. */
export function timerDelay(ms: number): number {
  return Math.min(ms, 2 ** 31 - 1);
}

/** The milliseconds since it was started. */
export type Stopwatch = () => number;

/** Starts counting. It reads two clocks: the steady one stops while a machine sleeps, and the other can be set back. */
export function stopwatch(): Stopwatch {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

/** A running timer. */
export type Timer = ReturnType<typeof setTimeout>;

/** Lets the process exit while a timer is running. In browsers and Workers a timer is a plain number. */
export function unref(timer: Timer | undefined): void {
  (timer as { unref?(): void } | undefined)?.unref?.();
}

/** Waits for `ms`, or until `signal` aborts. `onWaiting` is given a function that ends the wait early. */
export function sleep(
  ms: number,
  signal?: AbortSignal,
  onWaiting?: (wake: () => void) => void,
): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const timer = ms === Infinity ? undefined : setTimeout(wake, timerDelay(ms));
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
    signal?.addEventListener("abort", wake);
    onWaiting?.(wake);
  });
}

/** Rejects if a store has not answered within `ms`, since a connection that has gone silent never fails by itself. */
export function answerWithin<T>(ms: number, store: string, answer: Awaitable<T>): Awaitable<T> {
  if (!isPromise(answer)) return answer;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`The ${store} did not answer within ${ms} ms`)), ms);
    Promise.resolve(answer).then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
