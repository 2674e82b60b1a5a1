import { readFileSync } from "node:fs";
import type { Ledger } from "@afford/chat-kit";
import { postgresLedger, postgresTransaction } from "@afford/chat-kit/sql";
import { ledgerContract, race } from "@afford/chat-kit/testing";
import { Pool, type PoolConfig } from "pg";
import { postgresSql, sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { fleet } from "../../support/fleet.ts";
import { dumpPath, expectFormat1 } from "../../support/format-1.ts";
import { expectFormat2, format2Path } from "../../support/format-2.ts";
import { createTables, invoiceKit, tally } from "../../fixtures/sql-invoices.ts";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { inRepo, startServer } from "../../support/processes.ts";
import { gate, refusal } from "../../support/promises.ts";
import { bearer, post } from "../../support/servers.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";

describe("the PostgreSQL ledger", { skip, timeout: 180_000 }, () => {
  const pools: Pool[] = [];
  const files = sqliteFiles();
  const servers = fleet();
  let postgres: Postgres;

  function connect(connectionString: string, config: PoolConfig = {}) {
    pools.push(new Pool({ connectionString, ...config }));
    return pools.at(-1)!;
  }
  const fresh = async (config?: PoolConfig) => connect(await postgres.createDatabase(), config);

  beforeAll(async () => postgres = await startPostgres());
  afterEach(async () => {
    await servers.stop();
    await Promise.all(pools.splice(0).map((pool) => pool.on("error", () => {}).end()));
    files.remove();
  });
  afterAll(() => postgres.close());

  for (const isolation of ["read committed", "serializable"]) {
    describe(`where transactions are ${isolation}`, () => {
      const config = { options: `-c default_transaction_isolation=${isolation.replace(" ", "\\ ")}` };
      const cases = ledgerContract(async (options) => {
        const pool = connect(postgres.urlOf("postgres"), config);
        // Racers that had to connect first would arrive one by one.
        await Promise.all(Array.from({ length: 10 }, () => pool.query("SELECT")));
        return postgresLedger(pool, options);
      });
      for (const { name, run } of cases) it(name, run);

      it("yields to a rival whose entry was not yet committed when it looked", async () => {
        const pool = await fresh(config);
        const ledger = await postgresLedger(pool);
        const rival = await pool.connect();
        await rival.query("BEGIN; INSERT INTO chat_kit_ledger VALUES ('lock:1', 'rival', 'infinity')");
        const found = ledger.acquire("lock:1", "late");
        while (!(await pool.query("SELECT FROM pg_locks WHERE NOT granted")).rowCount) continue;
        await rival.query("COMMIT").finally(() => rival.release());
        expect(await found).toEqual({ status: "held" });
      });

      it("keeps the higher counter of a rival that had not yet committed when it looked", async () => {
        const pool = await fresh(config);
        const ledger = await postgresLedger(pool);
        const rival = await pool.connect();
        await rival.query("BEGIN; INSERT INTO chat_kit_counters VALUES ('higher', 5), ('lower', 1)");
        const raised = ledger.raiseCounters([{ name: "higher", value: 2 }, { name: "lower", value: 2 }]);
        while (!(await pool.query("SELECT FROM pg_locks WHERE NOT granted")).rowCount) continue;
        await rival.query("COMMIT").finally(() => rival.release());
        await raised;
        expect(await ledger.readCounters(["higher", "lower"])).toEqual([5, 2]);
      });

      it("creates its schema once when ten instances start together", async () => {
        const pool = await fresh(config);
        for (let round = 0; round < 5; round++) {
          const schema = `shop_${round}`;
          await Promise.all(Array.from({ length: 10 }, () => postgresLedger(pool, { schema })));
          expect((await pool.query(`TABLE ${schema}.chat_kit_ledger_format`)).rows).toEqual([{ version: 2 }]);
        }
      });

      it("creates its tables once when ten instances start together", async () => {
        const pool = await fresh(config);
        for (let round = 0; round < 5; round++) {
          await pool.query("DROP TABLE IF EXISTS chat_kit_ledger, chat_kit_ledger_format");
          await Promise.all(Array.from({ length: 10 }, () => postgresLedger(pool)));
          expect((await pool.query("TABLE chat_kit_ledger_format")).rows).toEqual([{ version: 2 }]);
        }
      });
    });
  }

  it("serves a role that may not create, once the tables exist", async () => {
    const url = await postgres.createDatabase();
    const owner = connect(url);
    await owner.query("CREATE ROLE app LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    const app = connect(url.replace("postgres@", "app@"));
    await expect(postgresLedger(app)).rejects.toThrow("Cannot create the ledger's tables: permission denied");

    await postgresLedger(owner);
    await owner.query("GRANT SELECT ON chat_kit_ledger_format TO app");
    await owner.query("GRANT SELECT, INSERT, UPDATE, DELETE ON chat_kit_ledger TO app");
    await owner.query("GRANT SELECT, INSERT, UPDATE ON chat_kit_counters TO app");
    const sql = sqliteSql(files.open());
    await createTables(sql);
    const errors: unknown[] = [];
    const kit = invoiceKit({
      sql,
      ledger: await postgresLedger(app),
      onError: (error) => errors.push(error),
    });
    const pay = () => kit.call("invoice_pay", { id: "i1" }, undefined, { idempotencyKey: "k" });
    expect([(await pay()).replayed, (await pay()).replayed, errors]).toEqual([undefined, true, []]);
  });

  it("keeps apart two products whose pools have different schemas", async () => {
    const url = await postgres.createDatabase();
    await connect(url).query("CREATE SCHEMA shop; CREATE SCHEMA clinic");
    for (const schema of ["shop", "clinic"]) {
      const ledger = await postgresLedger(connect(url, { options: `-c search_path=${schema}` }));
      expect(await ledger.acquire("lock:1", schema)).toEqual({ status: "acquired" });
    }
  });

  describe("with a schema", () => {
    /** Pays one invoice under one key in a product with records of its own, and says whose receipt came back. */
    async function payIn(name: string, ledger: Ledger) {
      const sql = sqliteSql(files.open());
      await createTables(sql);
      const kit = invoiceKit({ sql, ledger, name });
      return (await kit.call("invoice_pay", { id: "i1" }, undefined, { idempotencyKey: "k" })).data.receipt;
    }

    it("keeps apart two products on the search paths public and b,public", async () => {
      const url = await postgres.createDatabase();
      const [a, b] = ["public", "b,public"].map((path) =>
        connect(url, { options: `-c search_path=${path}` })
      );
      await a.query("CREATE SCHEMA b");
      expect(await payIn("A", await postgresLedger(a))).toBe("A");
      // Without a schema, B's search path leads to A's table.
      expect(await payIn("B", await postgresLedger(b))).toBe("A");
      expect(await payIn("B", await postgresLedger(b, { schema: "b" }))).toBe("B");
      expect(await payIn("A again", await postgresLedger(b, { schema: "public" }))).toBe("A");
    });

    it("keeps the keys of a product that moves over as the docs say", async () => {
      const pool = await fresh({ options: "-c search_path=b,public" });
      await payIn("before", await postgresLedger(pool));
      const [, find, copy] = /```sql\n(SELECT relnamespace.*?)```.*?```sql\n(INSERT.*?)```/s
        .exec(readFileSync(inRepo("docs/guides/ledgers.md"), "utf8"))!;
      expect((await pool.query(find)).rows).toEqual([{ schema: "public" }]);
      const ledger = await postgresLedger(pool, { schema: "shop" });
      await pool.query(copy);
      expect(await payIn("after", ledger)).toBe("before");
    });

    it("takes any legal name as it is written, in every statement", async () => {
      const pool = await fresh({ max: 1, options: "-c search_path=nowhere" });
      const names = [
        "shop",
        "Shop",
        'a"b',
        "it's $1 \\ a.b; --",
        " ",
        "select",
        "$user",
        "123",
        "-",
        "支".repeat(21),
      ];
      for (const schema of names) {
        const ledger = await postgresLedger(pool, { schema });
        expect(await payIn(schema, ledger)).toBe(schema);
        await ledger.acquire("lock:1", "a");
        expect(await ledger.renew("lock:1", "a")).toBe(true);
        expect(await ledger.readCounters(["counter"])).toEqual([0]);
        await ledger.raiseCounters([{ name: "counter", value: 1 }]);
        expect(await ledger.readCounters(["counter"])).toEqual([1]);
        expect(await payIn("again", await postgresLedger(pool, { schema }))).toBe(schema);
      }
      const { rows } = await pool.query(
        "SELECT schemaname FROM pg_indexes WHERE indexname = 'chat_kit_ledger_expiry'",
      );
      expect(rows.map(({ schemaname }) => schemaname).sort()).toEqual(names.toSorted());
    });

    it("names the mistake in a wrong name or a misspelt option", async () => {
      const pool = await fresh();
      const mistakes = [
        [{ schema: "" }, "must not be empty"],
        [{ schema: "a\0b" }, "NUL"],
        [{ schema: "a\ud800" }, "surrogate"],
        [{ schema: "é".repeat(32) }, "at most 63 bytes long, received 64"],
        [{ schema: null }, "must be a string, received null"],
        [{ schema: "pg_temp" }, 'Cannot create the schema "pg_temp": unacceptable schema name'],
        [{ shema: "shop" }, "`shema` is not an option; did you mean `schema`?"],
        [{ Schema: "shop" }, "did you mean `schema`?"],
      ] as const;
      for (const [options, words] of mistakes) {
        await expect(postgresLedger(pool, options as never)).rejects.toThrow(words);
      }
    });

    it("serves a role that may not create schemas, once its own exists", async () => {
      const url = await postgres.createDatabase();
      const owner = connect(url);
      await owner.query("CREATE ROLE tenant LOGIN");
      const open = () => postgresLedger(connect(url.replace("postgres@", "tenant@")), { schema: "shop" });
      await expect(open()).rejects.toThrow('Cannot create the schema "shop": permission denied');
      await owner.query("CREATE SCHEMA shop");
      await expect(open()).rejects.toThrow("permission denied for schema shop");
      await owner.query("GRANT USAGE, CREATE ON SCHEMA shop TO tenant");
      expect(await payIn("tenant", await open())).toBe("tenant");
    });
  });

  it("opens a dump of format 1 whole, and replays its answer", async () => {
    const url = await postgres.createDatabase();
    await postgres.psql(url, dumpPath("postgres"));
    const pool = connect(url);
    await pool.query("UPDATE chat_kit_ledger SET expires_at = now() + interval '1 hour'");
    await expectFormat1(postgresSql(pool), () => postgresLedger(pool));
  });

  it("opens a dump of format 2 whole, replays its answer, and goes on from its counters", async () => {
    const url = await postgres.createDatabase();
    await postgres.psql(url, format2Path("postgres"));
    const pool = connect(url);
    await pool.query("UPDATE chat_kit_ledger SET expires_at = now() + interval '1 hour' WHERE answer <> ''");
    await expectFormat2(
      postgresSql(pool),
      () => postgresLedger(pool),
      postgresTransaction(pool, (ctx) => ctx),
    );
  });

  it("tells a role that can't upgrade format 1 what the owner must do, and serves it afterwards", async () => {
    const url = await postgres.createDatabase();
    await postgres.psql(url, dumpPath("postgres"));
    const owner = connect(url);
    await owner.query(`CREATE ROLE old_app LOGIN; GRANT SELECT ON chat_kit_ledger_format TO old_app;
      GRANT SELECT, INSERT, UPDATE, DELETE ON chat_kit_ledger TO old_app`);
    const app = connect(url.replace("postgres@", "old_app@"));
    await expect(postgresLedger(app)).rejects.toThrow(
      /Cannot upgrade the ledger to format 2: .*open it once as the owner.*SELECT, INSERT, UPDATE on chat_kit_counters, and EXECUTE on chat_kit_acquire and chat_kit_finish/,
    );

    await Promise.all(Array.from({ length: 5 }, () => postgresLedger(owner)));
    await owner.query("GRANT SELECT, INSERT, UPDATE ON chat_kit_counters TO old_app");
    const sql = sqliteSql(files.open());
    await createTables(sql);
    const kit = invoiceKit({
      sql,
      ledger: await postgresLedger(app),
      transaction: postgresTransaction(app, (ctx) => ctx),
    });
    const pay = () => kit.call("invoice_pay", { id: "i3" }, undefined, { idempotencyKey: "new" });
    expect([(await pay()).replayed, (await pay()).replayed]).toEqual([undefined, true]);
    expect((await owner.query("TABLE chat_kit_ledger_format")).rows).toEqual([{ version: 2 }]);
  });

  it("refuses a newer format, and adds nothing to it", async () => {
    const pool = await fresh();
    await pool.query("CREATE TABLE chat_kit_ledger_format AS SELECT 3 AS version");
    await expect(postgresLedger(pool)).rejects.toThrow("format 3, and this release reads up to format 2");
    expect((await pool.query("SELECT to_regclass('chat_kit_ledger') AS t")).rows).toEqual([{ t: null }]);
  });

  it("refuses a database that could not store every answer", async () => {
    const pool = connect(await postgres.createDatabase("ENCODING LATIN1 TEMPLATE template0"));
    await expect(postgresLedger(pool)).rejects.toThrow("encoding is LATIN1");
  });

  it("goes by the database's clock, not this machine's", async (test) => {
    const ledger = await postgresLedger(await fresh(), { leaseMs: 60_000 });
    test.mock.timers.enable({ apis: ["Date"], now: 0 });
    await ledger.acquire("lock:1", "behind");
    test.mock.timers.setTime(Date.UTC(2200, 0));
    expect(await ledger.acquire("lock:1", "ahead")).toEqual({ status: "held" });
  });

  it("clears expired rows a batch at a time, and leaves live ones", async () => {
    // With one connection, each statement here queues behind the batch.
    const pool = await fresh({ max: 1 });
    const ledger = await postgresLedger(pool);
    await pool.query(`INSERT INTO chat_kit_ledger
      SELECT 'key:' || n, NULL, now() + (0.5 - n) * interval '1 hour', '{}' FROM generate_series(0, 1200) n`);
    const left: number[] = [];
    for (const name of ["lock:1", "lock:2", "lock:3"]) {
      await ledger.acquire(name, "a");
      await ledger.release(name, "a");
      left.push((await pool.query("SELECT FROM chat_kit_ledger WHERE answer IS NOT NULL")).rows.length);
    }
    expect(left).toEqual([701, 201, 1]);
  });

  it("serves 200 concurrent writes from a pool of 2 that load and execute share", async () => {
    const pool = await fresh({ max: 2 });
    const sql = postgresSql(pool);
    await createTables(sql);
    // No payment ends until all 200 hold their lock and key, which a connection for each could not allow.
    const everyone = gate();
    let arrived = 0;
    const bank = () => (++arrived === 200 && everyone.open(), everyone.opened);
    const kit = invoiceKit({ sql, ledger: await postgresLedger(pool), bank });
    const pay = (id: string, idempotencyKey: string) =>
      kit.call("invoice_pay", { id }, undefined, { idempotencyKey });

    expect((await race(200, (index) => pay(`i${index}`, `apart ${index}`))).won).toHaveLength(200);
    const { won, refused } = await race(200, (index) => pay("shared", `together ${index}`));
    expect([won.length, ...new Set(refused.map(({ code }) => code))]).toEqual([1, "ILLEGAL_TRANSITION"]);
    expect(await tally(sql)).toEqual({ executed: 201, settled: 201 });
    expect(await sql("SELECT name FROM chat_kit_ledger WHERE holder IS NOT NULL")).toEqual([]);
  });

  it("fails writes before execute while the database is stopped, serves reads, and recovers", async () => {
    const [DATABASE, RECORDS] = [await postgres.createDatabase(), files.path()];
    const sql = sqliteSql(files.open(RECORDS));
    await createTables(sql);
    // This leaves idle connections in a pool that has no error listener of the server's own.
    const server = await servers.start({ DATABASE, RECORDS });
    await server.call("invoice_pay", "i1", "before");

    await postgres.stop();
    try {
      for (const key of [undefined, "during"]) {
        const { code, message } = await refusal(server.call("invoice_pay", "i2", key));
        expect(code).toBe("UNAVAILABLE");
        expect(message).not.toMatch(/127\.0\.0\.1|ECONN/);
      }
      expect((await server.call("invoice_get", "i1")).state).toBe("paid");
      expect(await tally(sql)).toEqual({ executed: 1, settled: 1 });
    } finally {
      await postgres.start();
    }

    expect((await server.call("invoice_pay", "i2", "during")).state).toBe("paid");
    expect((await server.call("invoice_pay", "i1", "before")).replayed).toBe(true);
    expect(await tally(sql)).toEqual({ executed: 2, settled: 2 });
  });

  it("lets two servers of the expenses example pay once", async (test) => {
    const env = { DATABASE_URL: await postgres.createDatabase(), EXPENSES_DB: files.path() };
    const both = await Promise.all([0, 1].map(async () => {
      const server = await startServer("examples/expenses/server.ts", env);
      test.after(server.stop);
      return server;
    }));
    const call = async (index: number, user: string, action: string, args: object) =>
      await (await post(`${both[index % 2].url}/api/kit/expense_${action}`, args, bearer(user))).json();

    const { id } = await call(0, "engineer", "create", { title: "Taxi", cents: 1250, category: "travel" });
    await call(1, "engineer", "submit", { id });
    await call(0, "manager", "approve", { id });
    const [{ args }] = (await call(1, "manager", "pay", { id })).error.allowed_next_actions;
    const answers = await Promise.all(
      Array.from({ length: 200 }, (_, index) => call(index, "manager", "pay", args)),
    );

    // Without a shared lock, a second payment would reach the store and lose there, as CONFLICT.
    const outcomes = answers.map(({ state, error }) => state ?? error.code).sort();
    expect(outcomes).toEqual([...Array(199).fill("ILLEGAL_TRANSITION"), "paid"]);
    expect(files.open(env.EXPENSES_DB).prepare("SELECT cents FROM transfers").all()).toEqual([{
      cents: 1250,
    }]);
    expect((await connect(env.DATABASE_URL).query("SELECT holder FROM chat_kit_ledger")).rows).toEqual([{
      holder: null,
    }]);
  });

  it("keeps a running write's lock and key through a restart of the database", async () => {
    const sql = sqliteSql(files.open());
    await createTables(sql);
    const ledger = await postgresLedger(await fresh(), { leaseMs: 60_000 });
    const kit = invoiceKit({ sql, ledger, bank: () => postgres.stop().then(postgres.start) });
    const pay = () => kit.call("invoice_pay", { id: "i1" }, undefined, { idempotencyKey: "k" });
    expect((await pay()).state).toBe("paid");
    expect((await pay()).replayed).toBe(true);
  });
});
