import { answerWithin, sleep, type Timer, timerDelay, unref } from "../../../base/timers.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { Runtime } from "../../call/call.ts";
import { Trace } from "../../call/trace.ts";
import type { TakenWakeUp } from "../../storage/scheduler.ts";
import { fromScheduler, postpone } from "./rows.ts";
import { createSearch } from "./search.ts";

/** How many timers a worker runs at once, by default. */
export const CONCURRENCY = 20;

/** How long a worker that is stopping waits for what it runs, by default. */
export const SHUTDOWN_TIMEOUT_MS = 10_000;

/** How often an idle worker asks for timers. */
export const POLL_MS = 200;

/** How often a worker asks while its scheduler is down. */
const FAILED_POLL_MS = 2000;

/** How long a worker waits for the scheduler to answer that. */
const TAKE_MS = 5000;

/** How long it takes to hand back what was aborted. Without that, a wake-up comes back when its lease ends. */
const HAND_BACK_MS = 1000;

/** The part of a worker that takes wake-ups, deals with them and renews their leases. */
export interface Runner {
  /** Starts as many due timers as there is room for, and returns how long to pause. Never rejects. */
  takeSome(): Promise<number>;
  /** Waits for what is running now, and returns how much that was. */
  finish(): Promise<number>;
  /** Waits for the last `takeSome` and for what is running. After `timeoutMs` it aborts that, and hands it back. */
  stop(timeoutMs: number, lastTake: Promise<unknown>): Promise<void>;
}

interface Run {
  wakeUp: TakenWakeUp;
  controller: AbortController;
  hasPlace: boolean;
}

/** Creates a runner. It calls `onRoom` when a place has become free that something may be waiting for. */
export function createRunner(runtime: Runtime, concurrency: number, onRoom: () => void): Runner {
  const { scheduler } = runtime;
  const report = (error: unknown): void => new Trace(runtime.hooks).report(error, "timer");
  /** One transition that hangs must leave places for the others. */
  const share = Math.max(1, Math.floor(concurrency / 2));
  /** What is being dealt with, by the id of its wake-up. */
  const running = new Map<string, Run>();
  /** Those, and what has only its wake-up left to remove. */
  const unfinished = new Set<Promise<void>>();
  const search = createSearch(scheduler);
  /** The groups that the last search has filled. They miss the next one, so that a backlog holds up no other group. */
  let justFilled: string[] = [];
  let nextRenewal: Timer | undefined;
  let isStopped = false;

  function renewLater(): void {
    nextRenewal = setTimeout(renew, timerDelay(scheduler.leaseMs / 3));
    unref(nextRenewal);
  }

  function renew(): void {
    renewLater();
    // It is not awaited, so that one silent connection does not hold up the next renewal.
    Promise.resolve([...running.keys()]).then((ids) => scheduler.renew(ids)).catch(report);
  }

  const withPlace = (): Run[] => [...running.values()].filter(({ hasPlace }) => hasPlace);

  function placesByGroup(): Map<string, number> {
    const places = new Map<string, number>();
    for (const { wakeUp: { group } } of withPlace()) places.set(group, (places.get(group) ?? 0) + 1);
    return places;
  }

  function start(wakeUp: TakenWakeUp): void {
    // A wake-up comes again while it is running if its lease could not be renewed.
    if (running.has(wakeUp.id)) return;
    const done = (isStopped ? handBack(wakeUp) : run(wakeUp)).catch(report).finally(() =>
      unfinished.delete(done)
    );
    unfinished.add(done);
  }

  async function run(wakeUp: TakenWakeUp): Promise<void> {
    const controller = new AbortController();
    if (!running.size) renewLater();
    const own = { wakeUp, controller, hasPlace: true };
    running.set(wakeUp.id, own);
    function leavePlace(): void {
      if (withPlace().length >= concurrency || placesByGroup().get(wakeUp.group)! >= share) onRoom();
      own.hasPlace = false;
    }
    try {
      await runtime.wake(wakeUp, { now: Date.now, signal: controller.signal, leavePlace });
    } finally {
      leavePlace();
      running.delete(wakeUp.id);
      if (!running.size) clearTimeout(nextRenewal);
    }
    if (!controller.signal.aborted) await fromScheduler(scheduler.remove([wakeUp.id]));
  }

  /** A wake-up that came back by its lease would count as an attempt that killed its process. */
  async function handBack(wakeUp: TakenWakeUp): Promise<void> {
    await postpone(runtime, wakeUp, Date.now());
    await fromScheduler(scheduler.remove([wakeUp.id]));
  }

  const fullGroups = (): string[] =>
    [...placesByGroup()].filter(([, count]) => count >= share).map(([group]) => group);

  async function takeSome(): Promise<number> {
    // All that is taken may be of one group, so the fullest one that is not skipped sets the limit.
    const [full, places] = [fullGroups(), [...placesByGroup()]];
    const skipped = [...new Set([...full, ...justFilled])].sort();
    const fullest = Math.max(0, ...places.map(([group, count]) => skipped.includes(group) ? 0 : count));
    const limit = Math.min(concurrency - withPlace().length, share - fullest);
    if (limit < 1) return POLL_MS;

    // An answer that comes too late is still used, since its wake-ups have been taken.
    const taking = search(limit, skipped).then((taken) => {
      taken.forEach(start);
      justFilled = fullGroups().filter((group) => !skipped.includes(group));
      return taken.length;
    });
    const count = await answerWithin(TAKE_MS, "scheduler", taking);
    const hasSkippedWithRoom = skipped.length > full.length;
    if (hasSkippedWithRoom && !count) return await takeSome();
    // Even with more to do it pauses for a tick, or timers in memory would keep the event loop to themselves.
    return hasSkippedWithRoom || count === limit ? 0 : POLL_MS;
  }

  const finish = async (): Promise<number> => (await Promise.all(unfinished)).length;

  return {
    takeSome: () => takeSome().catch((error) => (report(error), FAILED_POLL_MS)),
    finish,
    async stop(timeoutMs, lastTake): Promise<void> {
      const isFinished = await endsWithin(timeoutMs, lastTake.then(finish));
      isStopped = true;
      if (isFinished) return;
      const reason = new ChatKitError("UNAVAILABLE", "The worker is stopping", { kind: "aborted" });
      const handingBack = [...running.values()].map(({ wakeUp, controller }) => {
        controller.abort(reason);
        return handBack(wakeUp).catch(report);
      });
      clearTimeout(nextRenewal);
      await endsWithin(HAND_BACK_MS, Promise.all(handingBack));
    },
  };
}

async function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  const ended = new AbortController();
  await Promise.race([work.then(() => ended.abort()), sleep(ms, ended.signal)]);
  return ended.signal.aborted;
}
