import { sleep } from "../../../base/timers.ts";
import type { Runtime } from "../../call/call.ts";
import type { Kit } from "../../../contract/kit.ts";
import { runtimeOf } from "../../call/runtime-of.ts";
import { CONCURRENCY, createRunner } from "./runner.ts";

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
 * Runs a kit's timers in this process, until it is stopped. Any number of processes may each run one. A kit
 * whose timers are in memory needs none while it is served.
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
  const { concurrency = CONCURRENCY, ...unknown } = options;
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
  const runner = createRunner(runtime, concurrency, alert);
  let mayHaveMore = false;
  let endSleep: (() => void) | undefined;

  function alert(): void {
    mayHaveMore = true;
    endSleep?.();
  }

  runtime.workers.add(alert);
  while (!stopping.aborted) {
    mayHaveMore = false;
    const usualPause = await runner.takeSome();
    const pause = mayHaveMore ? 0 : usualPause;
    await sleep(pause, stopping, (end) => endSleep = pause ? end : undefined);
  }
  runtime.workers.delete(alert);
  await runner.finish();
}
