import { createKit, memoryLedger } from "@afford/chat-kit";
import { pgBossScheduler, postgresHistory } from "@afford/chat-kit/sql";
import { historyContract, runTimers, schedulerContract } from "@afford/chat-kit/testing";
import { Pool, type PoolConfig, types } from "pg";
import { PgBoss } from "pg-boss";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { expectHistoryAndTimers1, storesDumpPath } from "../../support/history-and-timers-1.ts";
import { countEntries, DAY_MS, edit, order } from "../../support/stores.ts";
import { openStores } from "../support/order-stores.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { run, tool } from "../support/programs.ts";

const dueTimer = () => ({
  id: crypto.randomUUID(),
  at: Date.now() - 5000,
  group: "order_expire",
  data: "{}",
});
const rowName = (number: number) => String(number).padStart(64, "0");
const newRow = (number: number, value: string) => ({ name: rowName(number), expected: undefined, value });

describe("history and timers in PostgreSQL", { skip, timeout: 180_000 }, () => {
  const pools: Pool[] = [];
  const bosses: PgBoss[] = [];
  let postgres: Postgres;
  let shared: string;

  function connect(connectionString: string, config: PoolConfig = {}) {
    pools.push(new Pool({ connectionString, ...config }).on("error", () => {}));
    return pools.at(-1)!;
  }
  async function startBoss(connectionString: string, options = {}) {
    const boss = new PgBoss({ connectionString, monitorIntervalSeconds: 1, supervise: false, ...options });
    bosses.push(boss.on("error", () => {}));
    return await boss.start();
  }
  async function fresh() {
    const url = await postgres.createDatabase();
    return { url, pool: connect(url), boss: await startBoss(url) };
  }
  const count = async (pool: Pool, table: string) =>
    Number((await pool.query(`SELECT count(*) FROM ${table}`)).rows[0].count);

  beforeAll(async () => {
    postgres = await startPostgres();
    shared = await postgres.createDatabase();
  });
  afterEach(async () => {
    await Promise.all(bosses.splice(0).map((boss) => boss.stop({ graceful: false })));
    await Promise.all(pools.splice(0).map((pool) => pool.end()));
  });
  afterAll(() => postgres.close());

  for (const isolation of ["read committed", "serializable"]) {
    describe(`where transactions are ${isolation}`, () => {
      const options = `-c default_transaction_isolation=${isolation.replace(" ", "\\ ")}`;
      const isPlain = isolation === "read committed";
      // An application may have replaced the driver's parsers.
      const getTypeParser = (type: number) => type === types.builtins.TEXT ? String : () => "replaced";
      const timerCases = schedulerContract(async () =>
        pgBossScheduler(
          await startBoss(shared, { options, supervise: isPlain, superviseIntervalSeconds: 1 }),
          {
            queue: crypto.randomUUID(),
          },
        )
      );
      const cases = [
        ...historyContract(() => postgresHistory(connect(shared, { options, types: { getTypeParser } }))),
        // The last case waits for a lease of ten seconds, and once is enough.
        ...isPlain ? timerCases : timerCases.slice(0, -1),
      ];
      for (const { name, run } of cases) it(name, run);
    });
  }

  it("takes the type of pg-boss", async () => {
    const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node";
    await run(tool("tsc"), [...flags.split(" "), "tests/slow/support/pg-boss-types.ts"]);
  });

  it("creates its tables once when many instances start together, in the schema that is named", async () => {
    const { url, pool } = await fresh();
    const schema = 'Shop "1"';
    await Promise.all(Array.from({ length: 6 }, async () => {
      const boss = await startBoss(url, { max: 2 });
      await Promise.all([postgresHistory(pool, { schema }), pgBossScheduler(boss, { schema })]);
    }));
    const { rows } = await pool.query(
      "SELECT schemaname, tablename FROM pg_tables WHERE tablename LIKE 'chat%' ORDER BY 2",
    );
    const tables = ["history", "history_format", "scheduler_format", "timer_notes"];
    expect(rows).toEqual(tables.map((name) => ({ schemaname: schema, tablename: `chat_kit_${name}` })));
  });

  it("names the mistake in an option, a queue or a format", async () => {
    const { url, pool, boss } = await fresh();
    await boss.createQueue("short", { policy: "short" });
    await pool.query(
      "CREATE TABLE chat_kit_history_format AS SELECT 2 AS version; CREATE TABLE chat_kit_scheduler_format AS SELECT 3 AS version",
    );
    const mistakes: [() => Promise<unknown>, string][] = [
      [() => postgresHistory(pool), "Cannot open the history: its tables have format 2"],
      [() => postgresHistory(pool, { shema: "a" } as never), "did you mean `schema`?"],
      [() => postgresHistory(pool, { schema: "" }), "Cannot open the history: `schema` must not be empty"],
      [() => pgBossScheduler(boss), "Cannot open the scheduler: its tables have format 3"],
      [() => pgBossScheduler(boss, { queu: "a" } as never), "did you mean `queue`?"],
      [() => pgBossScheduler(boss, { queue: "it's" }), "can only contain alphanumeric"],
      [() => pgBossScheduler(boss, { queue: "short" }), 'has the policy "short"'],
      [() => pgBossScheduler(new PgBoss(url)), "Call start()"],
    ];
    for (const [mistake, message] of mistakes) await expect(mistake()).rejects.toThrow(message);
  });

  it("tells runTimers that pg-boss cannot run ahead of time", async () => {
    const scheduler = await pgBossScheduler((await fresh()).boss);
    const kit = createKit({ ctx: null, principal: () => "me", ledger: memoryLedger(), scheduler });
    await expect(runTimers(kit, { aheadMs: 60_000 })).rejects.toThrow("ahead of time");
    expect(await runTimers(kit)).toBe(0);
  });

  it("opens a dump of format 1 whole, and goes on with its timers", async () => {
    const { url, pool, boss } = await fresh();
    await boss.createQueue("chat-kit-timers");
    await postgres.psql(url, storesDumpPath("postgres"));
    const { sql, stores, close } = await openStores(url);
    await expectHistoryAndTimers1(sql, stores).finally(close);
    const { rows } = await pool.query(
      "SELECT start_after FROM pgboss.job WHERE name = 'chat-kit-timers' AND start_after > '2100-01-01'",
    );
    expect(rows).toEqual([{ start_after: new Date(Date.UTC(2200, 0)) }]);
  });

  it("sees a change whose transaction commits after a later one, and names each only once", async () => {
    const pool = connect(shared);
    const history = await postgresHistory(pool);
    let { position } = await history.changesSince();
    async function changed() {
      const changes = await history.changesSince(position);
      position = changes.position;
      return changes.records;
    }
    const slow = await pool.connect();
    try {
      await slow.query("BEGIN; SAVEPOINT inner_work");
      await history.within!(slow)!.append([edit("first")]);
      await history.append([edit("second")]);
      expect([await changed(), await changed()]).toEqual([[order("second")], []]);
      await slow.query("COMMIT");
      expect([await changed(), await changed()]).toEqual([[order("first")], []]);
    } finally {
      slow.release();
    }
  });

  it("commits or rolls back with serializable transactions, and makes none of them conflict", async () => {
    const { pool, boss } = await fresh();
    const [history, scheduler] = [await postgresHistory(pool), await pgBossScheduler(boss)];
    await scheduler.write([10, 11, 12].map((number) => newRow(number, "old")));
    const clients = await Promise.all([0, 1, 2].map(() => pool.connect()));
    const timers = clients.map(dueTimer);
    try {
      for (const client of clients) await client.query("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1");
      // This updates the queue's row, which every job refers to.
      await boss.supervise();
      for (const [index, client] of clients.entries()) {
        await history.within!(client)!.append([edit(`o${index}`)]);
        const joined = scheduler.within!(client)!;
        expect(await joined.read([rowName(index), rowName(10 + index)])).toEqual([undefined, "old"]);
        await joined.write([newRow(index, "new"), {
          name: rowName(10 + index),
          expected: "old",
          value: undefined,
        }]);
        await joined.add([timers[index]]);
      }
      expect(await scheduler.take(10, Date.now(), [])).toEqual([]);
      for (const [index, client] of clients.entries()) await client.query(index < 2 ? "COMMIT" : "ROLLBACK");
    } finally {
      for (const client of clients) client.release();
    }
    expect(await Promise.all(["o0", "o1", "o2"].map((id) => countEntries(history, id)))).toEqual([1, 1, 0]);
    const taken = await scheduler.take(10, Date.now(), []);
    expect(new Set(taken.map(({ id }) => id))).toEqual(new Set([timers[0].id, timers[1].id]));
    expect(await scheduler.read([1, 11, 2, 12].map(rowName))).toEqual(["new", undefined, undefined, "old"]);
  });

  it("reads a few pages for one record's history, or for no changes, among many entries", async () => {
    const pool = connect(await postgres.createDatabase());
    let last: [string, unknown[]?];
    const history = await postgresHistory({
      query: (text, values) => (last = [text, values], pool.query(text, values)),
    });
    await history.append(Array.from({ length: 5 }, () => edit("quiet")));
    await history.append(
      Array.from({ length: 30_000 }, (_, index) => edit(index % 2 ? "busy" : `o${index}`)),
    );
    await pool.query("ANALYZE");
    const { position } = await history.changesSince();
    const reads = ["quiet", "busy"].map((id) => () => history.read(order(id), { limit: 20 }));
    for (const read of [...reads, () => history.changesSince(position), () => history.changesSince()]) {
      await read();
      const { rows } = await pool.query(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${last![0]}`, last![1]);
      expect(rows[0]["QUERY PLAN"][0].Plan["Shared Hit Blocks"]).toBeLessThan(40);
    }
  });

  it("deletes entries past keepDays, and rows that need not be kept", async () => {
    const { pool, boss } = await fresh();
    const history = await postgresHistory(pool, { keepDays: 30 });
    await history.append([edit("o1", 31 * DAY_MS), edit("o1", 29 * DAY_MS)]);
    expect(await countEntries(history, "o1")).toBe(1);
    const rows = [1, Date.now() + DAY_MS, undefined].map((keepUntil, index) => ({
      ...newRow(index, "kept"),
      keepUntil,
    }));
    await (await pgBossScheduler(boss)).write([...rows, { ...newRow(3, ""), value: undefined }]);
    while (await count(pool, "chat_kit_history") > 1 || await count(pool, "chat_kit_timer_notes") > 2) {
      continue;
    }
    expect([await count(pool, "chat_kit_history"), await count(pool, "chat_kit_timer_notes")]).toEqual([
      1,
      2,
    ]);
  });

  it("keeps the wake-ups and rows of two queues apart", async () => {
    const boss = await startBoss(shared);
    const [shop, desk] = [
      await pgBossScheduler(boss, { queue: "shop" }),
      await pgBossScheduler(boss, { queue: "desk" }),
    ];
    await shop.write([newRow(1, "shop")]);
    await shop.add([dueTimer()]);
    expect([await desk.take(1, Date.now(), []), await desk.read([rowName(1)])]).toEqual([[], [undefined]]);
  });

  describe("under pg-boss's maintenance", () => {
    async function setUp() {
      const { pool, boss } = await fresh();
      const scheduler = await pgBossScheduler(boss);
      /** Makes every job older, and has pg-boss look at them. */
      async function pass(interval: string) {
        const columns = ["created_on", "start_after", "started_on", "heartbeat_on", "keep_until"];
        await pool.query(
          `UPDATE pgboss.job SET ${columns.map((name) => `${name} = ${name} - $1::interval`)}`,
          [interval],
        );
        await pool.query(
          "UPDATE pgboss.queue SET monitor_claim_on = NULL, monitor_on = NULL, maintain_on = NULL",
        );
      }
      return { boss, scheduler, pass };
    }

    it("gives out a timer again, as a repeat, however many workers die with it", async () => {
      const { boss, scheduler, pass } = await setUp();
      const timer = dueTimer();
      await scheduler.add([timer]);
      for (let deaths = 0; deaths < 10; deaths++) {
        expect(await scheduler.take(1, Date.now(), [])).toEqual([{ ...timer, isRepeat: deaths > 0 }]);
        await pass("11 seconds");
        await boss.supervise();
      }
    });

    it("leaves a timer with a worker who has renewed it for days", async () => {
      const { boss, scheduler, pass } = await setUp();
      await scheduler.add([dueTimer()]);
      const [{ id }] = await scheduler.take(1, Date.now(), []);
      await pass("13 days");
      await scheduler.renew([id]);
      await boss.supervise();
      expect(await scheduler.take(1, Date.now(), [])).toEqual([]);
    });

    it("keeps a timer for 60 days, and then for a year in which no worker runs", async (t) => {
      const { boss, scheduler, pass } = await setUp();
      const timer = { ...dueTimer(), at: Date.now() + 60 * DAY_MS };
      await scheduler.add([timer]);
      // By the worker's clock the timer is due, so only the database's clock can hold it back.
      t.mock.timers.enable({ apis: ["Date"], now: timer.at });
      for (
        const [interval, expected] of [["59 days", []], ["1 year", [{ ...timer, isRepeat: false }]]] as const
      ) {
        await pass(interval);
        await boss.supervise();
        expect(await scheduler.take(1, timer.at, [])).toEqual(expected);
      }
    });
  });
});
