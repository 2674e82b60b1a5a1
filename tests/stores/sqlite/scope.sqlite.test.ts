import { afterAll, describe, expect, it } from "#testing";
import { createKit, memoryHistory } from "@afford/chat-kit";
import * as sql from "@afford/chat-kit/sql";
import { race, runTimers } from "@afford/chat-kit/testing";
import { memoryStores } from "../../fixtures/bookings.ts";
import { createOrderTables, orderKit } from "../../fixtures/sql-orders.ts";
import { sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { gate, refusal } from "../../support/promises.ts";

const ACME = { token: "acme" };

describe("a write's scope on SQLite", () => {
  const files = sqliteFiles();
  afterAll(files.remove);

  /** Orders in a file of their own. `storesOf` is given their connection, and the path of the file. */
  async function shop(storesOf) {
    const path = files.path();
    const db = files.open(path, { timeout: 5000 });
    db.exec("PRAGMA synchronous = OFF");
    const ctx = { sql: sqliteSql(db), during: (_call): unknown => {} };
    await createOrderTables(ctx.sql);
    const errors: unknown[] = [];
    const kit = orderKit(ctx, { ...await storesOf(db, path), onError: (error) => errors.push(error) });
    const call = (name: string, args = {}) => kit.call(`order_${name}`, { id: "o1", ...args }, ACME);
    const moves = async () =>
      (await call("history")).data.entries.map(({ capability }) => capability).reverse();
    return {
      db,
      kit,
      ctx,
      errors,
      call,
      moves,
      create: () => call("create", { pay_by: Date.now() + 60_000 }),
    };
  }

  const apart = (open) => async (db, path) => {
    const other = open(path);
    other.exec("PRAGMA synchronous = OFF");
    return {
      ledger: await sql.sqliteLedger(other),
      history: await sql.sqliteHistory(other),
      scheduler: await sql.sqliteScheduler(other),
      transaction: sql.sqliteTransaction(db),
    };
  };
  const setUps = {
    "sqliteStores": (db) => sql.sqliteStores(db),
    "stores in a file of their own": apart(() => files.open(files.path())),
    "stores on a second connection to the file": apart((path) => files.open(path, { timeout: 5000 })),
  };
  for (const [name, storesOf] of Object.entries(setUps)) {
    it(`keeps a key, a history and timers, and nothing of a rollback, with ${name}`, async () => {
      const { kit, ctx, errors, call, create, moves } = await shop(storesOf);
      await create();
      ctx.during = () => Promise.reject(new Error("The bank is down"));
      await refusal(call("pay", { idempotency_key: "k" }));
      ctx.during = () => new Promise((resolve) => setTimeout(resolve, 5));
      const { won, replayed } = await race(10, () => call("pay", { idempotency_key: "k" }));
      expect([won.length, replayed.length, await runTimers(kit)]).toEqual([1, 9, 1]);
      expect(await moves()).toEqual(["order_create", "order_pay", "order_confirm"]);
      expect(errors.map(String)).toEqual(["Error: The bank is down"]);
    });
  }

  it("lets a store on a second connection wait for the transaction, without blocking the event loop", async () => {
    let scheduler;
    const { ctx, create } = await shop(async (db, path) => {
      const stores = await setUps["stores on a second connection to the file"](db, path);
      return (scheduler = stores.scheduler, stores);
    });
    let saved!: Promise<unknown>;
    const events: string[] = [];
    ctx.during = () => {
      // SQLite's own busy timeout would stop the transaction that it waits for, and then fail.
      saved = scheduler.read(["0".repeat(64)]).then(() => events.push("read"));
      return new Promise((resolve) => setTimeout(() => resolve(events.push("execute")), 20));
    };
    await create();
    await saved;
    expect(events).toEqual(["execute", "read"]);
  });

  it("keeps what assert wrote on the one connection through a rollback, and calls it once", async () => {
    const { db, ctx, call, create } = await shop(async (db) => ({
      ...await sql.sqliteStores(db),
      entitlement: {
        assert: ({ capability }) => (db.exec(`INSERT INTO charges VALUES ('${capability}')`), { ok: true }),
        settle: (_, { applied }) => db.exec(`INSERT INTO charges VALUES ('${applied}')`),
      },
    }));
    db.exec("CREATE TABLE charges (line TEXT)");
    await create();
    ctx.during = () => Promise.reject(new Error("The bank is down"));
    await refusal(call("pay"));
    expect((await ctx.sql("SELECT line FROM charges")).map(({ line }) => line))
      .toEqual(["order_create", "true", "order_pay", "false"]);
  });

  it("does not repeat a keyed write whose execute commits by itself and then throws", async () => {
    const { db, ctx, call, create } = await shop(setUps.sqliteStores);
    await create();
    ctx.during = () => {
      db.exec("UPDATE orders SET state = 'pending'; COMMIT");
      throw new Error("after the commit");
    };
    await refusal(call("pay", { idempotency_key: "k" }));
    expect((await refusal(call("pay", { idempotency_key: "k" }))).details?.outcome).toBe("unknown");
    expect(await ctx.sql("SELECT move FROM moves")).toHaveLength(1);
  });

  const histories = { "in memory": () => memoryHistory(), "in SQLite": (db) => sql.sqliteHistory(db) };
  for (const [name, historyOf] of Object.entries(histories)) {
    it(`keeps a write that reaches a new record before its create has returned, with a history ${name}`, async () => {
      const { ctx, call, create, moves } = await shop(async (db) => ({
        ...memoryStores(),
        history: await historyOf(db),
      }));
      // An earlier record has had the id.
      await create();
      await call("pay");
      await call("cancel");
      await ctx.sql("DELETE FROM orders");

      const [inserted, paid] = [gate(), gate()];
      ctx.during = ({ move }) => move === "create" && (inserted.open(), paid.opened);
      const created = create();
      await inserted.opened;
      await call("pay");
      paid.open();
      await created;
      expect(await moves()).toEqual(["order_create", "order_pay"]);
    });
  }

  it("passes the options of sqliteStores on, and names a mistake in them", async () => {
    const { ledger, scheduler } = await sql.sqliteStores(files.open(), { leaseMs: 700, keepDays: 1 });
    expect([ledger.leaseMs, scheduler.leaseMs]).toEqual([700, 700]);
    await expect(sql.sqliteStores("shop.db")).rejects.toThrow("sqliteStores takes a database");
    await expect(sql.sqliteStores(files.open(), { keepdays: 1 })).rejects.toThrow("did you mean `keepDays`?");
    await expect(sql.sqliteStores(files.open(), { keepDays: 0 })).rejects.toThrow("`keepDays` must be");
    expect(() => createKit({ ctx: null, principal: () => "me", keyTtlMs: "1h" })).toThrow(
      "`keyTtlMs` must be",
    );
  });
});
