import { describe, expect, it } from "#testing";
import { ChatKitError, createKit, defineResource, type Ledger, memoryLedger } from "@afford/chat-kit";
import { z } from "zod";
import { seeded } from "../../support/random.ts";

/** Runs calls, retries, aborts and throws in a seeded order, and returns each broken promise. */
async function simulate(seed: number, outcomes: Set<string>) {
  const random = seeded(seed);
  const broken: string[] = [];
  const dawdle = async () => {
    for (let ticks = random.int(30); ticks > 0; ticks--) await undefined;
  };
  const mayThrow = async (chance: number) => {
    await dawdle();
    if (random.chance(chance)) throw new Error("simulated");
  };

  const inner = memoryLedger();
  const holding = new Set<string>();
  const ledger: Ledger = {
    ...inner,
    async acquire(name, holder) {
      await mayThrow(0.03);
      const found = await inner.acquire(name, holder);
      if (found.status === "acquired") holding.add(holder);
      return found;
    },
    release: (name, holder) => dawdle().then(() => (holding.delete(holder), inner.release(name, holder))),
    complete: (name, holder, ...rest) =>
      dawdle().then(() => (holding.delete(holder), inner.complete(name, holder, ...rest))),
  };

  const busy = new Set<string>();
  const returned = new Set<string>();
  const unsettled = new Set<object>();
  const counter = defineResource<unknown, string, { n: number }, "on">({
    name: "counter",
    states: ["on"],
    view: z.object({ n: z.number() }),
    load: (id) => mayThrow(0.03).then(() => ({ id: id.toLowerCase(), state: "on", view: { n: 0 } })),
    transitions: {
      add: {
        from: "on",
        to: "on",
        title: "Add",
        input: z.object({ key: z.string().optional() }),
        async execute({ key }: { key?: string }, { id }) {
          if (!busy.has(id)) broken.push("executed outside its grant");
          await mayThrow(0.2);
          if (key && returned.has(key)) broken.push(`two executes returned for ${key}`);
          if (key) returned.add(key);
          return { state: "on", view: { n: random.chance(0.1) ? NaN : 1 } };
        },
      },
    },
  });
  const kit = createKit({
    resources: [counter],
    ctx: {},
    principal: () => "me",
    ledger,
    onError() {},
    entitlement: {
      async assert(call) {
        await mayThrow(0.05);
        if (random.chance(0.1)) return { ok: false, reason: "No" };
        if (busy.has(call.id!)) broken.push(`overlap on ${call.id}`);
        busy.add(call.id!);
        unsettled.add(call);
        return { ok: true };
      },
      async settle(call) {
        await dawdle();
        if (!unsettled.delete(call)) broken.push("settled twice, or without a grant");
        busy.delete(call.id!);
        await mayThrow(0.1);
      },
    },
  });

  await Promise.all(random.times(40, async () => {
    const record = random.pick(["a", "b", "c"]);
    const key = random.chance(0.7) ? `${record}${random.int(4)}` : undefined;
    for (let attempt = 0; attempt < 3; attempt++) {
      await dawdle();
      const controller = new AbortController();
      if (random.chance(0.25)) dawdle().then(dawdle).then(() => controller.abort());
      const id = random.chance(0.3) ? record.toUpperCase() : record;
      const outcome = await kit.call("counter_add", { id, key }, {}, {
        idempotencyKey: key,
        signal: controller.signal,
      })
        .then(
          (result) => "replayed" in result ? "replayed" : "ok",
          (error) => ChatKitError.is(error) ? error.kind ?? error.code : "raw",
        );
      outcomes.add(outcome);
      if (outcome === "ok") break;
    }
  }));
  // An aborted call gives its entry back after it has answered. Nothing here takes longer than this turn.
  await new Promise((resolve) => setTimeout(resolve));
  if (unsettled.size) broken.push("a grant was never settled");
  if (holding.size) broken.push("an entry is still held");
  return broken;
}

describe("a seeded storm of calls, retries, aborts and throws", () => {
  it("never overlaps on a record, returns twice for a key, misses a settle or leaves a lock", async () => {
    const outcomes = new Set<string>();
    for (let seed = 0; seed < 80; seed++) {
      expect({ seed, broken: await simulate(seed, outcomes) }).toEqual({ seed, broken: [] });
    }
    expect([...outcomes].sort()).toEqual(["ENTITLEMENT", "INTERNAL", "aborted", "ledger", "ok", "replayed"]);
  });
});
