// Events in real databases. The cases mostly wait, so they run at once, each in a database of its own.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { startWorker, type WriteEvent } from "@afford/chat-kit";
import { postgresTransaction } from "@afford/chat-kit/sql";
import { Pool } from "pg";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { sqliteFiles } from "../../support/databases.ts";
import { type Child, start } from "../../support/processes.ts";
import { gate } from "../../support/promises.ts";
import { seeded } from "../../support/random.ts";
import { counterKit, COUNTERS_TABLE } from "../support/counters.ts";
import { openStores, until } from "../support/order-stores.ts";
import { countCommits, type Postgres, skip, startPostgres } from "../support/postgres.ts";

const limits = { timeout: 180_000, concurrency: true };
const IDS = ["a", "b", "c", "d", "e", "f"];

/** The product, and a receiver for the events that its worker processes post. `answer` says what that does. */
async function product(t: TestContext, DATABASE: string, options = {}) {
  const { sql, stores, timersTable, close } = await openStores(DATABASE);
  await sql(COUNTERS_TABLE);
  const receiver = { events: [] as WriteEvent[], answer: (_: WriteEvent) => "ok" };
  const server = createServer(async (request, response) => {
    const event = await json(request) as WriteEvent;
    const answer = receiver.answer(event);
    receiver.events.push(event);
    if (answer !== "hang") response.writeHead(answer === "fail" ? 500 : 200).end(answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const RECEIVER = `http://127.0.0.1:${server.address().port}`;
  const children: Child[] = [];
  t.after(async () => {
    await Promise.all(children.map((child) => child.stop()));
    server.close().closeAllConnections();
    await close();
  });

  const handle = (event) => receiver.events.push(event);
  const kit = counterKit({ sql }, { ...stores, onError() {}, ...options }, { handle });
  const count = async (table: string) => Number((await sql(`SELECT count(*) AS n FROM ${table}`))[0].n);
  return {
    kit,
    sql,
    receiver,
    create: (ids: string[]) => Promise.all(ids.map((id) => kit.call("counter_create", { id }))),
    spawn(env = {}) {
      children.push(start("tests/slow/support/counters-process.ts", { env: { DATABASE, RECEIVER, ...env } }));
      return children.at(-1)!;
    },
    /** Waits until nothing is left, and checks that each committed write was heard, in order, and no other. */
    async expectAllDelivered() {
      await until(async () => await count(timersTable) === 0);
      const counters = await sql("SELECT id, total FROM counters ORDER BY id");
      // An event may come again, under its id, but never after a later one.
      const heard = counters.map(({ id }) =>
        receiver.events.filter(({ record_id }) => record_id === id)
          .filter(({ id }, index, all) => id !== all[index - 1]?.id).map(({ data }) => data.total)
      );
      expect(heard).toEqual(counters.map(({ total }) => [...Array(total + 1).keys()]));
      expect(await count("chat_kit_timer_notes WHERE value IS NOT NULL")).toBe(0);
    },
  };
}

function processCases(createDatabase: () => Promise<string>) {
  it("reach a worker if their process dies after the commit, and not if it dies before", async (t) => {
    const { create, spawn, sql, expectAllDelivered } = await product(t, await createDatabase());
    await create(["a"]);
    for (const DIE of ["before commit", "after commit"]) {
      expect(await spawn({ ADD: "a", DIE }).exited).toBe(null);
    }
    expect(await sql("SELECT total FROM counters")).toEqual([{ total: 1 }]);
    spawn();
    await expectAllDelivered();
  });

  it("arrive in order from two workers that are killed, at a receiver that fails and hangs", async (t) => {
    const { kit, create, spawn, receiver, expectAllDelivered } = await product(t, await createDatabase());
    const random = seeded(1);
    const fates = { 15: "hang", 30: "die", 45: "hang", 70: "die", 110: "die" };
    receiver.answer = () => fates[receiver.events.length] ?? (random.chance(0.15) ? "fail" : "ok");
    let [deaths, isOver] = [0, false];
    async function keepWorking(worker: Child) {
      await worker.exited;
      if (!isOver) deaths++, keepWorking(spawn());
    }
    const workers = [spawn(), spawn()];
    workers.forEach(keepWorking);
    try {
      await Promise.all(workers.map((worker) => worker.until("stdout", /working/)));
      await create(IDS);
      await Promise.all(IDS.map(async (id) => {
        for (let n = 0; n < 30; n++) {
          await kit.call("counter_add", { id, fails: n % 6 === 0 }).catch(() => {});
        }
      }));
      await expectAllDelivered();
    } finally {
      isOver = true;
    }
    // Two fatal answers may reach one process.
    expect([deaths > 1, new Set(receiver.events.map(({ id }) => id)).size]).toEqual([true, IDS.length * 26]);
  });
}

describe("events in SQLite", limits, () => {
  const files = sqliteFiles();
  afterAll(() => files.remove());
  processCases(() => Promise.resolve(files.path()));
});

describe("events on pg-boss", { skip, ...limits }, () => {
  let postgres: Postgres;
  beforeAll(async () => postgres = await startPostgres());
  afterAll(() => postgres.close());
  processCases(() => postgres.createDatabase());

  /** A product in a cluster of its own. */
  async function alone(t: TestContext, options = {}) {
    const own = await startPostgres(options);
    const url = await own.createDatabase();
    const made = await product(t, url);
    t.after(() => own.close());
    return { ...made, own, url };
  }

  it("all arrive although the database restarts between a delivery and its deletion", async (t) => {
    const { kit, create, spawn, receiver, own, expectAllDelivered } = await alone(t);
    await create(IDS);
    for (let n = 0; n < 60; n++) await kit.call("counter_add", { id: IDS[n % IDS.length] });
    const midway = gate();
    receiver.answer = () => (receiver.events.length === 20 && midway.open(), "ok");
    const worker = spawn();
    await midway.opened.then(own.stop).then(own.start);
    for (const id of IDS) await kit.call("counter_add", { id });
    await expectAllDelivered();
    expect([worker.process.exitCode, worker.output.stderr]).toEqual([null, expect.stringMatching(/\S/)]);
  });

  it("are stored in their write's one commit", async (t) => {
    const { kit, create, url } = await alone(t, { durable: true });
    const pool = new Pool({ connectionString: url });
    await create(["a"]);
    // pg-boss and autovacuum commit now and then too.
    const commits = await countCommits(pool, async () => {
      for (let n = 0; n < 100; n++) {
        await kit.call("counter_add", { id: "a" }, undefined, { idempotencyKey: `k${n}` });
      }
    }).finally(() => pool.end());
    expect(commits).toBeGreaterThanOrEqual(100);
    expect(commits).toBeLessThan(150);
  });

  it("cause no serialization failure in a write whose record's queue is being delivered", async (t) => {
    const url = await postgres.createDatabase();
    const pool = new Pool({ connectionString: url });
    t.after(() => pool.end());
    const strict = postgresTransaction(pool, (ctx) => ctx, { isolation: "serializable" });
    let [runs, afterSnapshot] = [0, () => {}];
    const transaction: typeof strict = (run, call) => (runs++, strict(run, call));
    transaction.outside = strict.outside;
    const onLoad = (sql) => async (...query) => (await afterSnapshot(), sql(...query));
    const { sql, stores, close } = await openStores(url);
    t.after(close);
    const { kit, create, receiver, expectAllDelivered } = await product(t, url);
    const writer = counterKit({ sql: onLoad(sql) }, { ...stores, transaction }, { handle() {} });

    await create(["a"]);
    afterSnapshot = async () => {
      afterSnapshot = () => {};
      const worker = await startWorker(kit);
      await until(() => receiver.events.length).finally(worker.stop);
    };
    await writer.call("counter_add", { id: "a" });
    const worker = await startWorker(kit);
    await expectAllDelivered().finally(worker.stop);
    expect(runs).toBe(1);
  });
});
