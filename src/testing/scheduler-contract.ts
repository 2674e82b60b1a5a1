import type { Awaitable } from "../base/awaitable.ts";
import { sleep } from "../base/timers.ts";
import type { RowChange, Scheduler, TakenWakeUp, WakeUp } from "../core/storage/scheduler.ts";
import { AWKWARD_TEXT, checkFor, type ContractCase } from "./contract-case.ts";
import { LONG_MS, mayHaveExpired, runTimed, type TimedOutcome } from "./contract-timing.ts";
import { newKey } from "./ledger-checks.ts";

const check = checkFor("scheduler");
const DAY_MS = 24 * 60 * 60 * 1000;

/** How long after its lease a wake-up may take to come back. */
const RECOVERY_MS = 75_000;

const wakeUpIn = (ms: number, data = "{}", group = "order_expire"): WakeUp => (
  { id: crypto.randomUUID(), at: Date.now() + ms, group, data }
);
const due = (data?: string, group?: string): WakeUp => wakeUpIn(-LONG_MS, data, group);
const take = (scheduler: Scheduler, limit = 100, skipped: string[] = []): Awaitable<TakenWakeUp[]> =>
  scheduler.take(limit, Date.now(), skipped);
const firstTime = (...wakeUps: WakeUp[]): TakenWakeUp[] =>
  wakeUps.map((one) => ({ ...one, isRepeat: false }));
const rowNames = (count: number): string[] => Array.from({ length: count }, () => newKey().slice(-64)).sort();

const CASES: Record<string, (scheduler: Scheduler) => Promise<void>> = {
  async "gives a due wake-up back exactly, and not again while it is taken"(scheduler) {
    const wakeUp = due(`{"z": 1.0, "a": ${JSON.stringify(AWKWARD_TEXT + "x".repeat(20_000))}}`);
    await scheduler.add([]);
    await scheduler.add([wakeUp]);
    check("the due wake-ups", await take(scheduler), firstTime(wakeUp));
    await scheduler.renew([]);
    await scheduler.add([wakeUp]);
    check("the wake-ups while one is taken", await take(scheduler), []);
  },
  async "keeps a wake-up until it is due, however far ahead"(scheduler) {
    const lastDate = { ...due(), at: 8.64e15 };
    await scheduler.add([wakeUpIn(LONG_MS), wakeUpIn(60 * DAY_MS), wakeUpIn(36_500 * DAY_MS), lastDate]);
    check("the due wake-ups", await take(scheduler), []);
  },
  async "gives the earliest wake-ups first, and no more than the limit"(scheduler) {
    const wakeUps = [{ ...due(), at: -1 }, wakeUpIn(-60 * DAY_MS, "{}", "other"), wakeUpIn(-DAY_MS), due()];
    for (const index of [3, 1, 2, 0]) await scheduler.add([wakeUps[index]]);
    check("the first wake-ups", await take(scheduler, 3), firstTime(...wakeUps.slice(0, 3)));
    check("the remaining wake-ups", await take(scheduler, 3), firstTime(wakeUps[3]));
  },
  async "passes over the groups that are skipped"(scheduler) {
    const [early, late] = [wakeUpIn(-DAY_MS, "{}", "full"), due()];
    await scheduler.add([early, late]);
    check("the wake-ups of other groups", await take(scheduler, 1, ["unknown", "full"]), firstTime(late));
    const fromItsTime = await scheduler.take(1, Date.now(), [], early.at);
    check("the wake-ups that were skipped", fromItsTime, firstTime(early));
  },
  async "skips an id that it has, and accepts that id again once it is removed"(scheduler) {
    const [wakeUp, neverTaken] = [due("1"), due()];
    const again = { ...wakeUp, data: "2" };
    await scheduler.add([wakeUp, again, neverTaken]);
    await scheduler.add([again]);
    await scheduler.remove([neverTaken.id]);
    check("the wake-ups with one id", await take(scheduler), firstTime(wakeUp));
    await scheduler.remove([wakeUp.id, neverTaken.id]);
    await scheduler.remove([]);
    await scheduler.renew([wakeUp.id]);
    check("the wake-ups after the only one was removed", await take(scheduler), []);
    await scheduler.add([again]);
    check("the wake-ups after a removed id was used again", await take(scheduler), firstTime(again));
  },
  async "gives each wake-up to one of many workers who ask at once"(scheduler) {
    const wakeUps = Array.from({ length: 200 }, () => due());
    await scheduler.add(wakeUps);
    const taken: string[] = [];
    await Promise.all(Array.from({ length: 8 }, async () => {
      while (taken.length <= wakeUps.length) {
        const batch = await take(scheduler, 3);
        if (!batch.length) return;
        taken.push(...batch.map(({ id }) => id));
      }
    }));
    check("the ids that were taken", taken.sort(), wakeUps.map(({ id }) => id).sort());
  },
  async "changes a row only if it has the expected value, whatever its text"(scheduler) {
    const [a, b, c] = rowNames(3);
    async function write(what: string, changes: RowChange[], written: string[]): Promise<void> {
      check(`the rows that were written ${what}`, [...await scheduler.write(changes)].sort(), written);
    }
    await write("at first", [
      { name: a, expected: undefined, value: AWKWARD_TEXT },
      { name: b, expected: undefined, value: "", keepUntil: Date.now() + DAY_MS },
      { name: c, expected: "something", value: "third" },
    ], [a, b]);
    check("three rows", await scheduler.read([c, a, b]), [undefined, AWKWARD_TEXT, ""]);
    await write("with wrong expectations", [
      { name: a, expected: "other", value: undefined },
      { name: b, expected: undefined, value: "second" },
    ], []);
    await write("with right ones", [
      { name: a, expected: AWKWARD_TEXT, value: undefined },
      { name: b, expected: "", value: "second" },
    ], [a, b]);
    check("a deleted row and a replaced one", await scheduler.read([a, b]), [undefined, "second"]);
    await write("after a deletion", [{ name: a, expected: undefined, value: "again" }], [a]);
  },
  async "lets one of many writers of a row win"(scheduler) {
    const [name] = rowNames(1);
    let expected: string | undefined;
    for (const round of ["first", "second"]) {
      const values = Array.from({ length: 8 }, (_, index) => `${round} ${index}`);
      const written = await Promise.all(values.map((value) => scheduler.write([{ name, expected, value }])));
      [expected] = await scheduler.read([name]);
      check(`the ${round} values that were written`, values.filter((_, index) => written[index].length), [
        expected,
      ]);
    }
  },
  async "lists the rows of some phases, in order of name"(scheduler) {
    const names = rowNames(5);
    const phases = ["parked", "waiting", "retrying", "parked", "parked"];
    await scheduler.write(
      names.map((name, index) => ({ name, expected: undefined, value: "v", phase: phases[index] })),
    );
    await scheduler.write([{ name: names[3], expected: "v", value: undefined }]);
    const rows = (...indexes: number[]): object[] =>
      indexes.map((index) => ({ name: names[index], value: "v" }));
    check("the parked rows", await scheduler.list(["parked"], "", 10), rows(0, 4));
    check("the first failing rows", await scheduler.list(["retrying", "parked"], "", 2), rows(0, 2));
    check("the later failing rows", await scheduler.list(["retrying", "parked"], names[2], 2), rows(4));
  },
};

/** Takes three wake-ups, and renews one, removes one and abandons one. */
async function outlastLease(scheduler: Scheduler): Promise<TimedOutcome> {
  const { leaseMs } = scheduler;
  const [renewed, removed, abandoned] = [due("1"), due("2"), due("3")];
  await scheduler.add([renewed, removed, abandoned]);
  const takenAt = performance.now();
  await take(scheduler);
  await scheduler.remove([removed.id]);
  for (let renewedAt = takenAt; performance.now() - takenAt < leaseMs + RECOVERY_MS;) {
    await sleep(Math.min(leaseMs / 5, 500));
    const startedAt = performance.now();
    await scheduler.renew([renewed.id]);
    const back = await take(scheduler);
    if (mayHaveExpired(leaseMs, renewedAt)) return "too slow";
    renewedAt = startedAt;
    if (!back.length) continue;
    check("the wake-ups that came back", back, [{ ...abandoned, isRepeat: true }]);
    return check("whether the lease had run out", mayHaveExpired(leaseMs, takenAt), true);
  }
  check("the wake-ups that came back", [], [abandoned]);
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
    name: "gives a wake-up out again after its lease, unless it was renewed or removed",
    run: () =>
      runTimed(
        async (leaseMs) => outlastLease(await open({ leaseMs })),
        "Cannot test the scheduler: its calls take longer than a lease",
      ),
  }];
}
