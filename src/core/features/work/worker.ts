import { checkOptionNames } from "../../../schema/check-spelling.ts";
import { sleep } from "../../../base/timers.ts";
import type { Kit } from "../../../contract/kit.ts";
import { runtimeOf } from "../../call/runtime-of.ts";
import { CONCURRENCY, createRunner, SHUTDOWN_TIMEOUT_MS } from "./runner.ts";

/** The options of `startWorker`. */
export interface WorkerOptions {
  /** How many timers it runs at once. One transition gets at most half of these places. The default is 20. */
  concurrency?: number;
  /** How many milliseconds `stop` waits before it aborts what is running. The default is 10,000. */
  shutdownTimeoutMs?: number;
}

/** A running worker. */
export interface TimerWorker {
  /** Takes no more timers, and resolves once those that are running have finished or been aborted. */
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
  const { concurrency = CONCURRENCY, shutdownTimeoutMs = SHUTDOWN_TIMEOUT_MS } = options;
  checkOptionNames("start the worker", options, ["concurrency", "shutdownTimeoutMs"]);
  if (!Number.isSafeInteger(concurrency) || concurrency < 1) {
    throw new TypeError("Cannot start the worker: `concurrency` must be a whole number of at least 1");
  }
  if (!(typeof shutdownTimeoutMs === "number" && shutdownTimeoutMs >= 0)) {
    throw new TypeError(
      "Cannot start the worker: `shutdownTimeoutMs` must be a number of milliseconds, 0 or more",
    );
  }

  const stopping = new AbortController();
  const runner = createRunner(runtime, concurrency, alert);
  let mayHaveMore = false;
  let endSleep: (() => void) | undefined;
  let stopped: Promise<void> | undefined;

  function alert(): void {
    mayHaveMore = true;
    endSleep?.();
  }

  async function work(): Promise<void> {
    while (!stopping.signal.aborted) {
      mayHaveMore = false;
      const usualPause = await runner.takeSome();
      const pause = mayHaveMore ? 0 : usualPause;
      await sleep(pause, stopping.signal, (end) => endSleep = pause ? end : undefined);
    }
  }

  runtime.workers.add(alert);
  const working = work();
  return {
    stop(): Promise<void> {
      stopping.abort();
      runtime.workers.delete(alert);
      return stopped ??= runner.stop(shutdownTimeoutMs, working);
    },
  };
}
