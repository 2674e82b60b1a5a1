import type { Awaitable } from "../base/awaitable.ts";
import { sleep } from "../base/timers.ts";
import type { Scheduler, StoredTimer, TimerNote } from "../core/storage/scheduler.ts";
import { AWKWARD_TEXT, checkFor, type ContractCase } from "./contract-case.ts";
import { LONG_MS, mayHaveExpired, runTimed, type TimedOutcome } from "./contract-timing.ts";
import { newKey } from "./ledger-checks.ts";

const check = checkFor("scheduler");
const DAY_MS = 24 * 60 * 60 * 1000;

/** How long after its lease a timer may take to come back. */
const RECOVERY_MS = 75_000;

const timerIn = (ms: number, data = "{}"): StoredTimer => ({
  id: crypto.randomUUID(),
  at: Date.now() + ms,
  data,
});
const dueTimer = (data?: string): StoredTimer => timerIn(-LONG_MS, data);
const add = (scheduler: Scheduler, ...timers: StoredTimer[]): Awaitable<void> =>
  scheduler.save({ timers, notes: [] });
const take = (scheduler: Scheduler, limit = 100): Awaitable<StoredTimer[]> =>
  scheduler.take(limit, Date.now());

const CASES: Record<string, (scheduler: Scheduler) => Promise<void>> = {
  async "gives a due timer back exactly, and not again while it is taken"(scheduler) {
    const timer = dueTimer(`{"z": 1.0, "a": ${JSON.stringify(AWKWARD_TEXT + "x".repeat(20_000))}}`);
    await add(scheduler);
    await add(scheduler, timer);
    check("the due timers", await take(scheduler), [timer]);
    await scheduler.renew([]);
    check("the timers while one is taken", await take(scheduler), []);
  },
  async "keeps a timer until it is due, however far ahead"(scheduler) {
    const lastDate = { ...dueTimer(), at: 8.64e15 };
    await add(scheduler, timerIn(LONG_MS), timerIn(60 * DAY_MS), timerIn(36_500 * DAY_MS), lastDate);
    check("the due timers", await take(scheduler), []);
  },
  async "gives the earliest timers first, and no more than the limit"(scheduler) {
    const timers = [{ ...dueTimer(), at: -1 }, timerIn(-60 * DAY_MS), timerIn(-DAY_MS), dueTimer()];
    for (const index of [3, 1, 2, 0]) await add(scheduler, timers[index]);
    check("the first timers", await take(scheduler, 3), timers.slice(0, 3));
    check("the remaining timers", await take(scheduler, 3), timers.slice(3));
  },
  async "skips a timer whose id is waiting, and accepts that id again once it is finished"(scheduler) {
    const timer = dueTimer("1");
    const again = { ...timer, data: "2" };
    await add(scheduler, timer, again);
    await add(scheduler, again);
    check("the timers with one id", await take(scheduler), [timer]);
    await scheduler.finish(timer.id);
    await scheduler.finish(timer.id);
    await scheduler.renew([timer.id]);
    check("the timers after the only one was finished", await take(scheduler), []);
    await add(scheduler, again);
    check("the timers after a finished id was used again", await take(scheduler), [again]);
  },
  async "gives each timer to one of many workers who ask at once"(scheduler) {
    const timers = Array.from({ length: 200 }, () => dueTimer());
    await add(scheduler, ...timers);
    const taken: string[] = [];
    await Promise.all(Array.from({ length: 8 }, async () => {
      while (taken.length <= timers.length) {
        const batch = await take(scheduler, 3);
        if (!batch.length) return;
        taken.push(...batch.map(({ id }) => id));
      }
    }));
    check("the ids that were taken", taken.sort(), timers.map(({ id }) => id).sort());
  },
  async "keeps, replaces and deletes notes, whatever their text"(scheduler) {
    const [a, b] = [newKey(), newKey()].map((key) => key.slice(-64));
    const write = (...notes: TimerNote[]): Awaitable<void> => scheduler.save({ timers: [], notes });
    check("a note that was never written", await scheduler.note(a), undefined);
    await write({ name: a, value: AWKWARD_TEXT }, { name: b, value: "", keepUntil: Date.now() + DAY_MS });
    check("two notes", [await scheduler.note(a), await scheduler.note(b)], [AWKWARD_TEXT, ""]);
    await write({ name: a, value: null }, { name: b, value: "second" });
    check("a deleted note", await scheduler.note(a), undefined);
    check("a replaced note", await scheduler.note(b), "second");
    await write({ name: a, value: "again" });
    check("a note that was deleted and written again", await scheduler.note(a), "again");
  },
};

/** Takes three timers, and renews one, finishes one and abandons one. */
async function outlastLease(scheduler: Scheduler): Promise<TimedOutcome> {
  const { leaseMs } = scheduler;
  const [renewed, finished, abandoned] = [dueTimer("1"), dueTimer("2"), dueTimer("3")];
  await add(scheduler, renewed, finished, abandoned);
  const takenAt = performance.now();
  await take(scheduler);
  await scheduler.finish(finished.id);
  for (let renewedAt = takenAt; performance.now() - takenAt < leaseMs + RECOVERY_MS;) {
    await sleep(Math.min(leaseMs / 5, 500));
    const startedAt = performance.now();
    await scheduler.renew([renewed.id]);
    const back = await take(scheduler);
    if (mayHaveExpired(leaseMs, renewedAt)) return "too slow";
    renewedAt = startedAt;
    if (!back.length) continue;
    check("the timers that came back", back, [abandoned]);
    return check("whether the lease had run out", mayHaveExpired(leaseMs, takenAt), true);
  }
  check("the timers that came back", [], [abandoned]);
}

/**
 * Returns the tests that every scheduler must pass. `open` returns an empty scheduler each time, with the given
 * `leaseMs` if it can. The last test waits until a lease has expired.
 *
 * @example
 * ```ts
 * import { test } from "node:test";
 * import type { Scheduler } from "@afford/chat-kit";
 * import { schedulerContract } from "@afford/chat-kit/testing";
 *
 * declare function openMyScheduler(options: { leaseMs: number }): Promise<Scheduler>;
 *
 * for (const { name, run } of schedulerContract(openMyScheduler)) test(name, run);
 * ```
 */
export function schedulerContract(
  open: (options: { leaseMs: number }) => Awaitable<Scheduler>,
): ContractCase[] {
  const untimed = Object.entries(CASES).map(([name, test]) => ({
    name,
    run: async () => test(await open({ leaseMs: LONG_MS })),
  }));
  return [...untimed, {
    name: "gives a timer out again after its lease, unless it was renewed or finished",
    run: () =>
      runTimed(
        async (leaseMs) => outlastLease(await open({ leaseMs })),
        "Cannot test the scheduler: its calls take longer than a lease",
      ),
  }];
}
