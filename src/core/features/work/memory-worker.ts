import { sleep, type Timer, unref } from "../../../base/timers.ts";
import type { MemoryWorker } from "../../../contract/memory-worker.ts";
import type { Runtime } from "../../call/call.ts";
import { CONTENTS, type MemoryScheduler } from "../../storage/memory-scheduler.ts";
import { CONCURRENCY, createRunner, POLL_MS, type Runner, SHUTDOWN_TIMEOUT_MS } from "./runner.ts";

/**
 * Prepares the one worker that all the servers of a kit share, and returns the function that takes a share in it.
 *
 * It sets no timeout while the scheduler is empty. So it can start in the global scope of a Cloudflare Worker, and a
 * kit that is no longer used can be garbage collected. It is not a loop, since Cloudflare drops a request's timeouts
 * when the request ends, and a loop would never continue.
 */
export function shareMemoryWorker(runtime: Runtime, scheduler: MemoryScheduler): () => MemoryWorker {
  const { workers } = runtime;
  const { isEmpty, onAdd } = scheduler[CONTENTS];
  let runner = createRunner(runtime, CONCURRENCY, alert);
  let shares = 0;
  let nextPoll: { timeout: Timer; pause: number } | undefined;

  function pollIn(pause: number): void {
    if (!shares || isEmpty() || nextPoll && nextPoll.pause <= pause) return;
    cancelPoll();
    nextPoll = { timeout: setTimeout(poll, pause), pause };
    // Work that is due may keep the process alive, but waiting may not.
    if (pause) unref(nextPoll.timeout);
  }

  function cancelPoll(): void {
    if (nextPoll) clearTimeout(nextPoll.timeout);
    nextPoll = undefined;
  }

  async function poll(): Promise<void> {
    cancelPoll();
    // The author's own worker takes over, so that its `concurrency` holds.
    const hasOtherWorker = [...workers].some((worker) => worker !== alert);
    pollIn(hasOtherWorker ? POLL_MS : await runner.takeSome());
  }

  function alert(): void {
    pollIn(0);
  }

  function onTimerAdded(): void {
    pollIn(POLL_MS);
  }

  async function catchUp(): Promise<void> {
    while (shares) {
      await poll();
      if (!await runner.finish()) return;
      await sleep(0);
    }
  }

  async function takeAllThatFit(from: Runner): Promise<void> {
    cancelPoll();
    while (!workers.size && !await from.takeSome());
  }

  async function release(): Promise<void> {
    if (--shares) return;
    workers.delete(alert);
    onAdd.delete(onTimerAdded);
    // These timers die with the process, and the last call may just have set one.
    const [last, lastTake] = [runner, takeAllThatFit(runner)];
    runner = createRunner(runtime, CONCURRENCY, alert);
    await last.stop(SHUTDOWN_TIMEOUT_MS, lastTake);
  }

  return () => {
    shares++;
    workers.add(alert);
    onAdd.add(onTimerAdded);
    if (shares === 1) alert();
    let stopped: Promise<void> | undefined;
    return { catchUp, stop: () => stopped ??= release() };
  };
}
