import { type HistoryStore, memoryHistory, memoryScheduler, type Scheduler } from "@afford/chat-kit";
import { historyContract, schedulerContract } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { inVirtualTime } from "../support/clock.ts";

/** The messages of the cases that fail. */
async function failuresOf(cases: { run(): Promise<void> }[]) {
  const failures: string[] = [];
  for (const { run } of cases) await inVirtualTime(run).catch(({ message }) => failures.push(message));
  return failures.join("\n");
}

describe("the history contract, in memory", () => {
  for (const { name, run } of historyContract(() => memoryHistory())) it(name, run);

  const faults: Record<string, (real: HistoryStore) => Partial<HistoryStore>> = {
    "the order": (real) => ({
      async read(record, page) {
        const found = await real.read(record, page);
        return { ...found, entries: found.entries.sort((a, b) => b.at.localeCompare(a.at)) };
      },
    }),
    "a page": (real) => ({ read: (record, { limit }) => real.read(record, { limit }) }),
    "another tenant's entries": (real) => ({
      erase: (record) => (real.erase(record), real.erase({ ...record, idScope: "acme" })),
    }),
    "the changes when there are no more": (real) => ({
      changesSince: (position) => real.changesSince(position && "1"),
    }),
  };
  for (const [what, fault] of Object.entries(faults)) {
    it(`fails a store that is wrong about ${what}`, async () => {
      const cases = historyContract((real = memoryHistory()) => ({ ...real, ...fault(real) }));
      expect(await failuresOf(cases)).toContain(`The history breaks its contract: ${what}:`);
    });
  }
});

describe("the scheduler contract, in memory", () => {
  for (const { name, run } of schedulerContract(() => memoryScheduler())) it(name, () => inVirtualTime(run));

  const faults: [string, string, (real: Scheduler) => Partial<Scheduler>][] = [
    ["fires early", "the due wake-ups", (real) => ({
      take: (limit, now, skipped) => real.take(limit, now + 2 ** 31, skipped),
    })],
    [
      "ignores the limit",
      "the first wake-ups",
      (real) => ({ take: (_, ...rest) => real.take(1000, ...rest) }),
    ],
    [
      "skips no group",
      "the wake-ups of other groups",
      (real) => ({ take: (limit, now) => real.take(limit, now, []) }),
    ],
    ["does not renew", "the wake-ups that came back", () => ({ renew() {} })],
    ["does not remove", "the wake-ups that came back", () => ({ remove() {} })],
    ["ends a lease early", "whether the lease had run out", (real) => ({ leaseMs: real.leaseMs * 2 })],
    ["loses a dead worker's wake-up", "the wake-ups that came back", (real) => ({
      async take(...args) {
        const taken = await real.take(...args);
        await real.remove(taken.map(({ id }) => id));
        return taken;
      },
    })],
    ["does not mark a repeat", "the wake-ups that came back", (real) => ({
      take: async (...args) => (await real.take(...args)).map((taken) => ({ ...taken, isRepeat: false })),
    })],
    ["overwrites a row that has changed", "the rows that were written at first", (real) => ({
      write: (changes) => real.write(changes.map((one) => ({ ...one, expected: real.read([one.name])[0] }))),
    })],
    ["lists from the start each time", "the later failing rows", (real) => ({
      list: (phases, _, limit) => real.list(phases, "", limit),
    })],
  ];
  for (const [name, what, fault] of faults) {
    it(`fails a scheduler that ${name}`, async () => {
      const cases = schedulerContract((_, real = memoryScheduler()) => ({ ...real, ...fault(real) }));
      expect(await failuresOf(cases)).toContain(`The scheduler breaks its contract: ${what}:`);
    });
  }
});
