import { describe, expect, it } from "#testing";
import { ChatKitError, createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { expiringLedger, type Fault, withFaults } from "../../support/faulty-ledger.ts";
import { type Random, seeded } from "../../support/random.ts";

const LEASE = 1000;

/** A holder renews after a tenth of its lease, and needs about as long again to notice that the ledger is back. */
const FAULT_BUDGET = LEASE * 0.78;

/** Periods of trouble that add up to the budget. A call in one is delayed to its end at most, or dropped. */
function faultsOf(random: Random) {
  const count = 1 + random.int(3);
  const periods = random.times(count, () => {
    const from = Date.now() + random.int(3 * LEASE);
    const kinds = random.pick([[0], [1], [2], [3], [4], [5], [0, 1, 2, 3, 4, 5]]);
    return { from, to: from + FAULT_BUDGET / count, kinds, instances: random.pick([[0], [0, 1], [0, 1, 2]]) };
  });
  return (instance: number): Fault | undefined => {
    const now = Date.now();
    const period = periods.find(({ from, to, instances }) =>
      from <= now && now < to && instances.includes(instance)
    );
    const faults: Fault[] = [
      { delayBefore: period && period.to - now },
      { delayAfter: period && period.to - now },
      { dropped: "before" },
      { dropped: "after" },
      { dropped: "before", silent: true },
      { dropped: "after", silent: true },
    ];
    return period && faults[random.pick(period.kinds)];
  };
}

/** Runs calls, retries, aborts and throws on three instances of one failing ledger, and returns each broken promise. */
async function simulate(seed: number, outcomes: Set<string>) {
  const random = seeded(seed);
  const broken: string[] = [];
  const { ledger, held } = expiringLedger(LEASE);
  const faultOf = faultsOf(random);
  const versions = new Map<string, number>();
  const effectKeys = new Map<string, string>();
  const [busy, returned, unsettled] = [new Set<string>(), new Set<string>(), new Set<object>()];

  const counter = defineResource<unknown, string, object, "on">({
    name: "counter",
    states: ["on"],
    view: z.object({}),
    load: (id) => ({ state: "on", view: {}, version: versions.get(id) ?? 0 }),
    transitions: {
      add: {
        from: "on",
        title: "Add",
        input: z.object({ key: z.string().optional() }),
        async execute({ key }: { key?: string }, { id, effectKey, current }) {
          if (key && (effectKeys.get(key) ?? effectKey) !== effectKey) {
            broken.push(`a new effectKey for ${key}`);
          }
          if (key) effectKeys.set(key, effectKey);
          await sleep(random.pick([5, 50, 200, 1.5 * LEASE]));
          if (random.chance(0.25)) throw new Error("simulated");
          if (key && returned.has(key)) broken.push(`two executes returned for ${key}`);
          if (key) returned.add(key);
          versions.set(id, Number(current.version) + 1);
          return { state: "on", view: {}, version: versions.get(id) };
        },
      },
    },
  });
  const kits = random.times(3, (instance) =>
    createKit({
      resources: [counter],
      ctx: {},
      principal: () => "me",
      ledger: withFaults(ledger, () => faultOf(instance)),
      lockTimeoutMs: LEASE / 2,
      onError(error) {
        if (/was lost/.test(String(error))) broken.push(String(error));
      },
      entitlement: {
        assert(call) {
          if (busy.has(call.id!)) broken.push(`overlap on ${call.id}`);
          busy.add(call.id!);
          unsettled.add(call);
          return { ok: true };
        },
        settle(call) {
          if (!unsettled.delete(call)) broken.push("settled twice, or without a grant");
          busy.delete(call.id!);
        },
      },
    }));

  await Promise.all(random.times(14, async () => {
    const id = random.pick(["a", "b", "c"]);
    const key = random.chance(0.8) ? `${id}${random.int(3)}` : undefined;
    for (let attempt = 0; attempt < 3; attempt++) {
      await sleep(random.int(LEASE));
      const controller = new AbortController();
      if (random.chance(0.15)) sleep(random.int(20)).then(() => controller.abort());
      const options = { idempotencyKey: key, signal: controller.signal };
      outcomes.add(
        await random.pick(kits).call("counter_add", { id, key }, {}, options).then(
          (result) => "replayed" in result ? "replayed" : "ok",
          (error) => ChatKitError.is(error) ? error.kind ?? error.code : "raw",
        ),
      );
    }
  }));
  // A hold that was granted in a lost reply may outlive the faults by a lease, but nothing may renew it.
  await sleep(2 * LEASE);
  if (unsettled.size) broken.push("a grant was never settled");
  if (held().length) broken.push("an entry is still held");
  return broken;
}

describe("a seeded storm on three instances, whose ledger delays and drops calls", () => {
  it("never overlaps on a record, returns twice or changes the effectKey for a key, or loses a lease", async () => {
    const outcomes = new Set<string>();
    for (let seed = 0; seed < 40; seed++) {
      expect({ seed, broken: await inVirtualTime(() => simulate(seed, outcomes)) }).toEqual({
        seed,
        broken: [],
      });
    }
    expect([...outcomes].sort()).toEqual(["INTERNAL", "aborted", "busy", "ledger", "ok", "replayed"]);
  });
});
