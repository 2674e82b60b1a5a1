import { timerDelay } from "../../base/timers.ts";
import type { MemoryWorker } from "../../contract/memory-worker.ts";

/** How a server stops. */
export interface ShutdownOptions {
  /** How many milliseconds a server that is closing waits for running calls. The default is 10,000. */
  shutdownTimeoutMs?: number;
}

/** Counts the work that a server has under way, so that closing can wait for it. */
export interface Drain {
  /** Aborts when closing begins. */
  readonly closing: AbortSignal;
  /** Counts the work until it settles, and returns it. */
  track<T>(work: Promise<T>): Promise<T>;
  /** Resolves once the work that is under way now has settled. */
  settled(): Promise<unknown>;
  /** Resolves once no work is left and the worker has then stopped, or once the time is up. */
  close(worker: MemoryWorker | undefined): Promise<void>;
}

/** A drain with no work in it. */
export function createDrain({ shutdownTimeoutMs = 10_000 }: ShutdownOptions): Drain {
  const running = new Set<Promise<unknown>>();
  const closing = new AbortController();
  let closed: Promise<void> | undefined;
  let onIdle: (() => void) | undefined;
  return {
    closing: closing.signal,
    track(work) {
      function finish(): void {
        running.delete(work);
        if (running.size === 0) onIdle?.();
      }
      running.add(work);
      work.then(finish, finish);
      return work;
    },
    settled: () => Promise.allSettled(running),
    close: (worker) =>
      closed ??= new Promise((resolve) => {
        closing.abort();
        if (running.size === 0 && !worker) return resolve();
        const timer = setTimeout(() => {
          console.error(
            `chat-kit: stopping with calls still running after ${shutdownTimeoutMs} ms; raise shutdownTimeoutMs to wait longer`,
          );
          void worker?.stop();
          resolve();
        }, timerDelay(shutdownTimeoutMs));
        onIdle = async () => {
          await worker?.stop();
          resolve(clearTimeout(timer));
        };
        if (running.size === 0) onIdle();
      }),
  };
}
