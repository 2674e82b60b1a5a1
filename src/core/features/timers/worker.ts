import { sleep } from "../../../base/timers.ts";
import type { Runtime } from "../../call/call.ts";
import { Trace } from "../../call/trace.ts";
import type { Kit } from "../../../contract/kit.ts";
import { runtimeOf } from "../../call/runtime-of.ts";
import { fire } from "./fire.ts";
import type { StoredTimer } from "../../storage/scheduler.ts";

/** How often an idle worker asks for timers. */
const POLL_MS = 200;

/** How often a worker asks while its scheduler is down. */
const FAILED_POLL_MS = 2000;

/** The options of `startWorker`. */
export interface WorkerOptions {
  /** How many timers it runs at once. The default is 10. */
  concurrency?: number;
}

/** A running worker. */
export interface TimerWorker {
  /** Takes no more timers, and resolves once the timers that are running have finished. */
  stop(): Promise<void>;
}

/**
 * Runs a kit's timers in this process, until it is stopped. Any number of processes may each run one.
 *
 * @example
 * ```ts
 * import { type Kit, startWorker } from "@afford/chat-kit";
 *
 * declare const kit: Kit;
 *
 * const worker = await startWorker(kit);
 * await worker.stop();
 * ```
 */
// deno-lint-ignore require-await
export async function startWorker(kit: Omit<Kit, "call">, options: WorkerOptions = {}): Promise<TimerWorker> {
  const runtime = runtimeOf(kit, "startWorker");
  const { concurrency = 10, ...unknown } = options;
  const [stray] = Object.keys(unknown);
  if (stray) {
    throw new TypeError(`Cannot start the worker: \`${stray}\` is not an option; it takes \`concurrency\``);
  }
  if (!Number.isSafeInteger(concurrency) || concurrency < 1) {
    throw new TypeError("Cannot start the worker: `concurrency` must be a whole number of at least 1");
  }
  const stopping = new AbortController();
  const stopped = work(runtime, concurrency, stopping.signal);
  return {
    stop(): Promise<void> {
      stopping.abort();
      return stopped;
    },
  };
}

async function work(runtime: Runtime, concurrency: number, stopping: AbortSignal): Promise<void> {
  const { scheduler, hooks, workers } = runtime;
  const report = (error: unknown): void => new Trace(hooks).report(error, "timer");
  const running = new Map<StoredTimer, Promise<unknown>>();
  const ended = new AbortController();
  let mayHaveMore = false;
  let endSleep: (() => void) | undefined;

  function alert(): void {
    mayHaveMore = true;
    endSleep?.();
  }

  function start(timer: StoredTimer): void {
    const done = fire(runtime, timer, Date.now).catch(report).finally(() => {
      if (running.size === concurrency) alert();
      running.delete(timer);
    });
    running.set(timer, done);
  }

  /** Takes as many timers as there is room for, and returns how long to pause. */
  async function takeSome(): Promise<number> {
    const room = concurrency - running.size;
    mayHaveMore = false;
    const timers = room ? await scheduler.take(room, Date.now()) : [];
    timers.forEach(start);
    // Even with more to do it pauses for a tick, or timers in memory would keep the event loop to themselves.
    return mayHaveMore || room && timers.length === room ? 0 : POLL_MS;
  }

  async function keepLeases(): Promise<void> {
    while (!ended.signal.aborted) {
      await sleep(scheduler.leaseMs / 3, ended.signal);
      const ids = [...running.keys()].map(({ id }) => id);
      // It is not awaited, so that one silent connection does not hold up the next renewal.
      if (ids.length) Promise.resolve().then(() => scheduler.renew(ids)).catch(report);
    }
  }

  workers.add(alert);
  void keepLeases();
  while (!stopping.aborted) {
    const pause = await takeSome().catch((error) => {
      report(error);
      return FAILED_POLL_MS;
    });
    await sleep(pause, stopping, (end) => endSleep = pause ? end : undefined);
  }
  workers.delete(alert);
  await Promise.all(running.values());
  ended.abort();
}
