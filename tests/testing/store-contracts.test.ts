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
    [
      "fires early",
      "the due timers",
      (real) => ({ take: (limit) => real.take(limit, Date.now() + 2 ** 31) }),
    ],
    ["ignores the limit", "the first timers", (real) => ({ take: (_, now) => real.take(1000, now) })],
    ["does not renew", "the timers that came back", () => ({ renew() {} })],
    ["does not finish", "the timers that came back", () => ({ finish() {} })],
    ["ends a lease early", "whether the lease had run out", (real) => ({ leaseMs: real.leaseMs * 2 })],
    ["loses a dead worker's timer", "the timers that came back", (real) => ({
      async take(limit, now) {
        const taken = await real.take(limit, now);
        for (const { id } of taken) real.finish(id);
        return taken;
      },
    })],
  ];
  for (const [name, what, fault] of faults) {
    it(`fails a scheduler that ${name}`, async () => {
      const cases = schedulerContract((_, real = memoryScheduler()) => ({ ...real, ...fault(real) }));
      expect(await failuresOf(cases)).toContain(`The scheduler breaks its contract: ${what}:`);
    });
  }
});
