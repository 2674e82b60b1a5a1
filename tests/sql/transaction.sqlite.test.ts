import { DatabaseSync } from "node:sqlite";
import { describe, expect, it } from "#testing";
import { createKit, initKit } from "@afford/chat-kit";
import { sqliteLedger, sqliteTransaction } from "@afford/chat-kit/sql";
import { race } from "@afford/chat-kit/testing";
import { z } from "zod";
import { inVirtualTime, sleep } from "../support/clock.ts";
import { gate, refusal } from "../support/promises.ts";

async function counters(leaseMs?: number) {
  const db = new DatabaseSync(":memory:");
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
  const kit = createKit({
    resources: [counter],
    ctx: null,
    principal: () => "me",
    ledger: await sqliteLedger(db, { leaseMs }),
    transaction: sqliteTransaction(db),
    onError: (error) => world.errors.push(error),
  });
  const entries = () => db.prepare("SELECT holder, answer FROM chat_kit_ledger").all();
  return {
    db,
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
      const { db, world, entries, add } = await counters(100);
      // Leases end by SQLite's clock, so it must follow the virtual one.
      db.function("julianday", (_now) => Date.now() / 86400000 + 2440587.5);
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

  it("ends a kit.call inside execute in CONFLICT, where it would wait for ever", () =>
    inVirtualTime(async () => {
      const { kit, world, add } = await counters();
      world.during = () => kit.call("counter_get", { id: "b" });
      expect((await refusal(add("a"))).kind).toBe("busy");
    }));
});
