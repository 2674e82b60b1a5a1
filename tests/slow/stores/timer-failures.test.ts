// Timers that fail, in real databases. The cases mostly wait, so they run at once, each in a database of its own.
import { readFileSync } from "node:fs";
import type { TestContext } from "node:test";
import { startWorker } from "@afford/chat-kit";
import { pgBossScheduler, postgresTransaction } from "@afford/chat-kit/sql";
import { runTimers } from "@afford/chat-kit/testing";
import { Pool } from "pg";
import { PgBoss } from "pg-boss";
import type { Ctx } from "../../fixtures/sql-orders.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { sqliteFiles } from "../../support/databases.ts";
import { storesDumpPath } from "../../support/history-and-timers-1.ts";
import { inRepo, start } from "../../support/processes.ts";
import { gate, refusal } from "../../support/promises.ts";
import { DAY_MS } from "../../support/stores.ts";
import { openStores, until } from "../support/order-stores.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { startProxy } from "../support/postgres-proxy.ts";
import { reminderKit, REMINDERS_TABLE } from "../support/reminders.ts";

const limits = { timeout: 120_000, concurrency: true };
const dumpPath = (database: string) => inRepo(`tests/fixtures/dumps/timers-2.${database}.sql`);

/** The `effectKey` of the attempts that failed before the dump, by the id of their reminder. */
const DUMPED_KEYS = {
  parked: "861e348b9b91f0ac4ea6aa69ab498529337f41e0ae8e4a43549017b0787dfa6f",
  retrying: "3f534641d552944b4430d0c4bfe626872c28ac8b038d2eace40002fbcae521fb",
};

/** An instance of the product, which is closed when the test ends. `world.during` runs in each timed move. */
async function instance(t: TestContext, database: string, version = {}, options = {}) {
  const { sql, stores, timersTable, close } = await openStores(database);
  const world: Pick<Ctx, "during"> & { errors: string[] } = { errors: [] };
  const onError = (error: unknown) => void world.errors.push(String(error));
  const ctx = { sql, during: (move) => world.during?.(move) };
  const kit = reminderKit(ctx, { ...stores, onError, ...options }, version);
  let worker: { stop(): Promise<void> } | undefined;
  t.after(() => Promise.resolve(worker?.stop()).then(close));
  const count = async (table: string) => Number((await sql(`SELECT count(*) AS n FROM ${table}`))[0].n);
  return {
    kit,
    sql,
    world,
    count,
    timers: () => count(timersTable),
    work: async () => worker = await startWorker(kit),
    set: (id: string, inMs = 0) => kit.call("reminder_create", { id, at: Date.now() + inMs }),
    failures: async (filter = {}) => (await kit.call("failure_list", filter)).items,
  };
}

async function newProduct(t: TestContext, ...options: [string, object?, object?]) {
  const product = await instance(t, ...options);
  await product.sql(REMINDERS_TABLE);
  return product;
}

async function parksAfterTwoDeaths(t: TestContext, DATABASE: string, endLease?: string) {
  const { set, sql, work, world, failures, timers } = await newProduct(t, DATABASE);
  // The others are taken with it, and lose no attempt.
  for (const id of ["r1", "r2", "r3", "r4", "r5"]) await set(id);
  for (let deaths = 0; deaths < 2; deaths++) {
    const worker = start("tests/slow/support/reminders-process.ts", { env: { DATABASE } });
    t.after(worker.stop);
    expect(await worker.exited).toBe(null);
    if (endLease) await sql(endLease);
  }
  // This worker would send the reminder, if it were tried a third time.
  await work();
  await until(async () => await timers() === 0);
  expect(await failures()).toMatchObject([
    { state: "parked", data: { record_id: "r1", attempts: 2, message: expect.stringContaining("died") } },
  ]);
  expect(world.errors.at(-1)).toContain("failure_retry");
}

async function goesOnFromDump(t: TestContext, database: string) {
  const { kit, sql, world, failures, timers } = await instance(t, database);
  const keys = {};
  world.during = ({ id, effectKey }) => keys[id] = effectKey;
  const [[parked], [retrying]] = [await failures({ state: "parked" }), await failures({ state: "retrying" })];
  expect([parked.data, retrying.data]).toMatchObject([
    { record_id: "parked", attempts: 2 },
    { record_id: "retrying", attempts: 1 },
  ]);
  await kit.call("failure_retry", { id: parked.id });
  // An edit that leaves the time as it is does not bring a dismissed timer back.
  await kit.call("reminder_move", { id: "dismissed", at: 1 });
  await until(async () => (await runTimers(kit), await timers() === 1));

  expect(keys).toEqual({ ...DUMPED_KEYS, overdue: expect.any(String) });
  expect(await sql("SELECT id FROM reminders WHERE state = 'set' ORDER BY id"))
    .toMatchObject([{ id: "dismissed" }, { id: "later" }]);
  expect([await failures(), world.errors]).toEqual([[], []]);
}

describe("timers in SQLite", limits, () => {
  const files = sqliteFiles();
  afterAll(() => files.remove());

  it("are parked after two deaths of their process", (t) => parksAfterTwoDeaths(t, files.path()));

  it("go on from a dump of format 2", async (t) => {
    const file = files.path();
    files.open(file).exec(readFileSync(dumpPath("sqlite"), "utf8"));
    await goesOnFromDump(t, file);
  });
});

describe("timers on pg-boss", { skip, ...limits }, () => {
  let postgres: Postgres;
  beforeAll(async () => postgres = await startPostgres());
  afterAll(() => postgres.close());

  /** A new database with this dump in it, and a pg-boss that stops when the test ends. */
  async function restore(t: TestContext, dump: string) {
    const url = await postgres.createDatabase();
    const boss = await new PgBoss({ connectionString: url, max: 2, supervise: false }).start();
    t.after(() => boss.stop({ graceful: false }));
    await boss.createQueue("chat-kit-timers");
    await postgres.psql(url, dump);
    return { url, boss };
  }

  it("are parked after two deaths of their process", async (t) => {
    const endLease = "UPDATE pgboss.job SET heartbeat_on = heartbeat_on - interval '10 seconds'";
    await parksAfterTwoDeaths(t, await postgres.createDatabase(), endLease);
  });

  it("go on from a dump of format 2", async (t) => {
    await goesOnFromDump(t, (await restore(t, dumpPath("postgres"))).url);
  });

  it("tell a role that can't upgrade format 1 what the owner must do, and need no new grant", async (t) => {
    const { url, boss } = await restore(t, storesDumpPath("postgres"));
    await boss.getDb().executeSql(`CREATE ROLE old_app LOGIN; GRANT USAGE ON SCHEMA pgboss TO old_app;
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA pgboss TO old_app;
      GRANT SELECT, INSERT, UPDATE, DELETE ON chat_kit_timer_notes TO old_app;
      GRANT SELECT ON chat_kit_scheduler_format TO old_app`);
    const connectionString = url.replace("postgres@", "old_app@");
    const app = await new PgBoss({ connectionString, max: 2, supervise: false, migrate: false }).start();
    t.after(() => app.stop({ graceful: false }));
    await expect(pgBossScheduler(app)).rejects.toThrow(
      /^Cannot upgrade the scheduler to format 2: .*; open it once as the owner of its tables$/,
    );

    await pgBossScheduler(boss);
    const [scheduler, name] = [await pgBossScheduler(app), "0".repeat(64)];
    await scheduler.write([{ name, expected: undefined, value: "{}", phase: "parked" }]);
    expect(await scheduler.list(["parked"], "", 10)).toEqual([{ name, value: "{}" }]);
  });

  it("wait for the new worker when a rolling deploy adds their transition", async (t) => {
    const url = await postgres.createDatabase();
    const [old, next] = [await newProduct(t, url), await instance(t, url, { archives: true })];
    const archived: string[] = [];
    next.world.during = ({ move, id }) => move === "archive" && archived.push(id);
    const ids = Array.from({ length: 20 }, (_, index) => `r${index}`);
    for (const id of ids) await next.set(id, DAY_MS).then(() => next.kit.call("reminder_send", { id }));
    const oldWorker = await old.work();
    await until(async () => (await next.failures({ state: "retrying" })).length === 20);
    expect(old.world.errors[0]).toContain("no timed transition reminder_archive");

    // A timer that the old worker takes again waits twice as long, so it stops once the new one is at work.
    await next.work();
    await until(() => archived.length);
    await oldWorker.stop();
    await until(async () => await next.timers() === 0);
    expect([archived.sort(), await next.failures(), next.world.errors]).toEqual([ids.sort(), [], []]);
  });

  it("are one row and one job after 1,000 edits", async (t) => {
    const { kit, set, count, timers } = await newProduct(t, await postgres.createDatabase());
    const { data: { at } } = await set("r1", DAY_MS);
    // Each time is in turn the latest and the earliest so far.
    for (let n = 1; n <= 1000; n++) await kit.call("reminder_move", { id: "r1", at: at + (n % 2 ? n : -n) });
    expect([await count("chat_kit_timer_notes"), await timers()]).toEqual([1, 1]);
  });

  it("cause no serialization failure between records", async (t) => {
    const url = await postgres.createDatabase();
    const pool = new Pool({ connectionString: url });
    t.after(() => pool.end());
    // The reminders are read outside the transaction, so only the kit's own statements could conflict.
    const serializable = postgresTransaction<Ctx>(pool, (ctx) => ctx, { isolation: "serializable" });
    const ids = ["a", "b", "c", "d"];
    let [runs, allWritten] = [0, gate()];
    const transaction: typeof serializable = (run, call) =>
      serializable(async (inside) => {
        const [result, { opened, open }] = [await run(inside), allWritten];
        if (++runs % ids.length === 0) [allWritten] = [gate(), open()];
        await opened;
        return result;
      }, call);
    transaction.outside = serializable.outside;
    const { kit, set, world, count, work, timers } = await newProduct(t, url, {}, { transaction });

    await Promise.all(ids.map((id) => set(id, DAY_MS)));
    await Promise.all(ids.map((id) => kit.call("reminder_move", { id, at: 1 })));
    await work();
    await until(async () => await timers() === 0);
    expect([runs, await count("reminders WHERE state = 'sent'"), world.errors]).toEqual([12, 4, []]);
  });

  it("are listed, retried under the same key and dismissed by an operator", async (t) => {
    const { kit, set, world, failures, timers, sql } = await newProduct(t, await postgres.createDatabase());
    const keys: string[] = [];
    let isDown = true;
    world.during = ({ id, effectKey }) => {
      if (id === "r1") keys.push(effectKey);
      if (isDown) throw new Error("The password is wrong");
    };
    const runAll = () => until(async () => (await runTimers(kit), await timers() === 0));
    await Promise.all([set("r1"), set("r2")]);
    await runAll();
    const [first, second] = (await failures({ state: "parked" }))
      .sort((a, b) => a.data.record_id.localeCompare(b.data.record_id));
    expect(first.data).toMatchObject({ resource: "reminder", record_id: "r1", name: "send", attempts: 2 });
    expect(JSON.stringify(first)).not.toContain("password");
    expect(await failures({ state: "retrying" })).toEqual([]);

    isDown = false;
    expect((await kit.call("failure_retry", { id: first.id })).state).toBe("retrying");
    const question = await refusal(kit.call("failure_dismiss", { id: second.id }));
    await kit.call("failure_dismiss", question.allowed_next_actions[0].args);
    await runAll();
    expect([await failures(), keys]).toEqual([[], Array(3).fill(keys[0])]);
    expect(await sql("SELECT state FROM reminders ORDER BY id")).toEqual([{ state: "sent" }, {
      state: "set",
    }]);
  });

  it("leave connections for callers and other timers while one transition hangs", async (t) => {
    const { kit, set, world, work, count } = await newProduct(t, await postgres.createDatabase(), {
      archives: true,
    });
    const [service, hanging] = [gate(), new Set()];
    world.during = ({ move, id }) => move === "send" && id !== "late" && (hanging.add(id), service.opened);
    for (let n = 0; n < 12; n++) await set(`r${n}`);
    await work();
    await until(() => hanging.size >= 3);
    try {
      await set("late", DAY_MS).then(() => kit.call("reminder_send", { id: "late" }));
      await until(() => count("reminders WHERE state = 'archived'"));
      expect(hanging.size).toBe(3);
    } finally {
      service.open();
    }
  });

  it("go on after a connection has gone silent, and so do waits", async (t) => {
    const url = await postgres.createDatabase();
    const direct = await newProduct(t, url);
    const proxy = await startProxy(url);
    // This comes first, since a pool can't end while it waits for a silent connection.
    t.after(() => proxy.close());
    const { kit, work, world } = await instance(t, proxy.url);
    const [first, second] = [await direct.set("r1", DAY_MS), await direct.set("r2", DAY_MS)];
    const wait = ({ id, stamp }) => kit.call("reminder_wait", { id, since: stamp });

    const firstWait = wait(first);
    await proxy.silence(/pg_current_snapshot/, "before");
    await Promise.all([proxy.silence(/started_on = /, "before"), work()]);
    const began = Date.now();
    const waits = Promise.all([firstWait, wait(second)]);
    await direct.kit.call("reminder_send", { id: "r1" });
    await direct.kit.call("reminder_move", { id: "r2", at: 1 });
    await waits;
    await until(async () => await direct.count("reminders WHERE state = 'sent'") === 2);
    // It takes about seven seconds on an idle machine.
    expect(Date.now() - began).toBeLessThan(15_000);
    expect(world.errors.sort()).toEqual(
      ["history", "scheduler"].map((store) => `Error: The ${store} did not answer within 5000 ms`),
    );
  });
});
