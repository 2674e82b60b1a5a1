import { DatabaseSync } from "node:sqlite";
import { describe, expect, it } from "#testing";
import { createKit, initKit, memoryLedger, memoryScheduler, wake } from "@afford/chat-kit";
import { sqliteLedger, sqliteTransaction } from "@afford/chat-kit/sql";
import { race, runTimers } from "@afford/chat-kit/testing";
import { z } from "zod";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { gate, refusal } from "../../support/promises.ts";

async function counters(leaseMs?: number, joins = true) {
  const db = new DatabaseSync(":memory:");
  // Leases end by SQLite's clock, so it must follow the virtual one.
  db.function("julianday", (_now) => Date.now() / 86400000 + 2440587.5);
  db.exec("CREATE TABLE counters (id TEXT, n INTEGER); INSERT INTO counters VALUES ('a', 0), ('b', 0)");
  const world = { during: (): unknown => {}, errors: [] as unknown[] };
  const read = (id: string) => ({
    state: "on" as const,
    view: db.prepare("SELECT n FROM counters WHERE id = ?").get(id),
  });
  const counter = initKit<null, string>().defineResource({
    name: "counter",
    states: ["on"],
    view: z.object({ n: z.int() }),
    load: read,
    transitions: {
      add: {
        from: "on",
        title: "Add",
        async execute(_, { id }) {
          db.prepare("UPDATE counters SET n = n + 1 WHERE id = ?").run(id);
          await world.during();
          return read(id);
        },
      },
    },
  });
  const ledger = await sqliteLedger(db, { leaseMs });
  const kit = createKit({
    resources: [counter],
    ctx: null,
    principal: () => "me",
    ledger: joins ? ledger : memoryLedger(),
    transaction: sqliteTransaction(db),
    onError: (error) => world.errors.push(error),
  });
  const entries = () => db.prepare("SELECT holder, answer FROM chat_kit_ledger").all();
  return {
    db,
    ledger,
    counter,
    kit,
    world,
    entries,
    add: (id: string, idempotency_key?: string) => kit.call("counter_add", { id, idempotency_key }),
  };
}

describe("sqliteTransaction", () => {
  it("lets no other call read a row that is then rolled back", async () => {
    const { kit, world, entries, add } = await counters();
    const [entered, fail] = [gate(), gate()];
    world.during = () => (entered.open(), fail.opened.then(() => Promise.reject(new Error("boom"))));
    const write = refusal(add("a", "k"));
    await entered.opened;
    const read = kit.call("counter_get", { id: "a" });
    setTimeout(fail.open, 5);
    await write;
    expect([(await read).data, entries()]).toEqual([{ n: 0 }, []]);
  });

  it("lets writes take turns, also for longer than a lease, and commits each answer with its row", () =>
    inVirtualTime(async () => {
      const { world, entries, add } = await counters(100);
      world.during = () => sleep(10);
      const { won, replayed } = await race(60, (n) => add(n % 2 ? "a" : "b", `k${n % 30}`));
      expect([won.length, replayed.length, Math.max(...won.map(({ data }) => data.n)), world.errors]).toEqual(
        [
          30,
          30,
          15,
          [],
        ],
      );
      expect(entries().map(({ holder }) => holder)).toEqual(Array(30).fill(null));
    }));

  it("waits for a lease on its record, and leaves nothing to renew of one that has run out", () =>
    inVirtualTime(async () => {
      const { counter, ledger, world, add, entries } = await counters(100);
      let lock!: string;
      const spy = { ...ledger, acquire: (name) => (lock = name, { status: "acquired" }) };
      await createKit({ resources: [counter], ctx: null, principal: () => "me", ledger: spy })
        .call("counter_add", { id: "a" });
      await ledger.acquire(lock, "frozen");
      const began = Date.now();
      expect((await add("a")).data).toEqual({ n: 2 });
      expect([Date.now() - began >= 100, await ledger.renew(lock, "frozen"), entries(), world.errors])
        .toEqual([true, false, [], []]);
    }));

  for (const [name, joins] of [["its ledger", true], ["the memory ledger", false]] as const) {
    for (const [end, n] of [["COMMIT", 1], ["ROLLBACK", 0]] as const) {
      it(`reports an unknown outcome, and runs once, if execute sends ${end}, with ${name}`, async () => {
        const { db, kit, world, add } = await counters(undefined, joins);
        world.during = () => db.exec(end);
        for (let tries = 0; tries < 2; tries++) {
          expect((await refusal(add("a", "k"))).details?.outcome).toBe("unknown");
        }
        expect(world.errors.map(String)).toEqual([expect.stringContaining("ended before `execute` did")]);
        expect((await kit.call("counter_get", { id: "a" })).data).toEqual({ n });
      });
    }
  }

  it("reports an unknown outcome if execute commits and then throws", async () => {
    const { db, kit, world, add } = await counters();
    world.during = () => {
      db.exec("COMMIT");
      throw new Error("the mail server is down");
    };
    expect((await refusal(add("a", "k"))).details?.outcome).toBe("unknown");
    expect(world.errors).toMatchObject([{ cause: { message: "the mail server is down" } }]);
    expect((await kit.call("counter_get", { id: "a" })).data).toEqual({ n: 1 });
  });

  it("frees the key of a write that SQLite itself has rolled back", async () => {
    const { db, world, add } = await counters();
    db.exec("CREATE TABLE names (name TEXT NOT NULL ON CONFLICT ROLLBACK)");
    world.during = () => db.exec("INSERT INTO names VALUES (NULL)");
    expect((await refusal(add("a", "k"))).details?.outcome).toBeUndefined();
    world.during = () => {};
    expect((await add("a", "k")).data).toEqual({ n: 1 });
  });

  it("counts it as a failed attempt when a timer's execute ends the transaction", async () => {
    const db = new DatabaseSync(":memory:");
    const record = { state: "on" as const, view: {} };
    let runs = 0;
    const lamp = initKit<null, string>().defineResource({
      name: "lamp",
      states: ["on", "off"],
      view: z.object({}),
      load: () => record,
      transitions: {
        dim: {
          from: "on",
          to: "off",
          title: "Dim",
          due: "now",
          retry: { attempts: 2 },
          execute: () => (runs++, db.exec("ROLLBACK"), { state: "off", view: {} }),
        },
      },
    });
    const kit = createKit({
      resources: [lamp],
      ledger: memoryLedger(),
      scheduler: memoryScheduler(),
      ctx: null,
      principal: () => "me",
      system: () => "system",
      transaction: sqliteTransaction(db),
      onError() {},
    });
    await wake(kit, { resource: "lamp", id: "l" });
    await runTimers(kit, { aheadMs: 3_600_000 });
    expect(runs).toBe(2);
  });

  it("ends a kit.call inside execute in CONFLICT, where it would wait for ever", () =>
    inVirtualTime(async () => {
      const { kit, world, add } = await counters();
      world.during = () => kit.call("counter_get", { id: "b" });
      expect((await refusal(add("a"))).kind).toBe("busy");
    }));
});
