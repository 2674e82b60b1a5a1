// All of a write runs inside its transaction, and that transaction holds its locks.
import { setTimeout as sleep } from "node:timers/promises";
import { createKit, initKit, memoryLedger, wake } from "@afford/chat-kit";
import * as stores from "@afford/chat-kit/sql";
import { race, runTimers } from "@afford/chat-kit/testing";
import { Pool } from "pg";
import { PgBoss } from "pg-boss";
import { z } from "zod";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "../../support/bdd.ts";
import { gate, refusal } from "../../support/promises.ts";
import { PGBOUNCER, startPgbouncer } from "../support/pgbouncer.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { needs } from "../support/programs.ts";

const LEVELS = ["read committed", "repeatable read", "serializable"];
const TABLES = `
  CREATE TABLE accounts (id text PRIMARY KEY, state text NOT NULL, balance integer NOT NULL, owner text);
  INSERT INTO accounts SELECT 'a' || n, 'open', 100, 'ada' FROM generate_series(0, 99) AS n;
  CREATE TABLE log (line text)`;

describe("a write's scope on PostgreSQL", { skip, timeout: 300_000 }, () => {
  const pools: Pool[] = [];
  let postgres: Postgres, url: string, other: Pool;

  function connect(connectionString = url, settings = {}) {
    pools.push(new Pool({ connectionString, ...settings }).on("error", () => {}));
    return pools.at(-1)!;
  }
  const column = async (text: string) => (await other.query({ text, rowMode: "array" })).rows.flat();
  const balanceOf = async (id = "a0") => (await column(`SELECT balance FROM accounts WHERE id = '${id}'`))[0];

  /** The new balance comes from the one that was loaded, so it is wrong unless the load is as fresh as the write. */
  async function bank(
    { pool = connect(), isolation = undefined, leaseMs = undefined, pay = {}, options = {} } = {},
  ) {
    const world = { runs: 0, errors: [] as unknown[], during: (_context): unknown => {} };
    const debit = {
      from: "open",
      title: "Pay",
      async execute(_, context) {
        const { ctx, id, current } = context;
        world.runs++;
        await world.during(context);
        const balance = current.view.balance - 10;
        await ctx.db.query("UPDATE accounts SET balance = $1 WHERE id = $2", [balance, id]);
        return { state: "open", view: { balance } };
      },
    };
    const account = initKit().defineResource({
      name: "account",
      states: ["open", "frozen"],
      view: z.object({ balance: z.int() }),
      async load(id, { ctx }) {
        const { rows: [row] } = await ctx.db.query("SELECT * FROM accounts WHERE id = $1", [id]);
        return row && { state: row.state, view: row };
      },
      transitions: { pay: { ...debit, bulk: true, ...pay }, pay_apart: { ...debit, transaction: false } },
    });
    const kit = createKit({
      resources: [account],
      ctx: { db: pool },
      principal: (auth) => auth?.token ?? "ada",
      ledger: await stores.postgresLedger(pool, { leaseMs }),
      transaction: stores.postgresTransaction(pool, (_, db) => ({ db }), { isolation }),
      onError: (error) => world.errors.push(error),
      ...options,
    });
    return {
      kit,
      world,
      pay: (args = {}, name = "pay") => kit.call(`account_${name}`, { id: "a0", ...args }),
    };
  }

  beforeAll(async () => postgres = await startPostgres({ locale: "de_DE" }));
  beforeEach(async () => {
    url = await postgres.createDatabase();
    await (other = connect()).query(TABLES);
  });
  afterEach(() => Promise.all(pools.splice(0).map((pool) => pool.end())));
  afterAll(() => postgres.close());

  describe("after a serialization failure", () => {
    async function payDuring(change: string) {
      const { world, pay } = await bank({ isolation: "serializable" });
      world.during = () => world.runs === 1 && other.query(`UPDATE accounts SET ${change} WHERE id = 'a0'`);
      return await pay().catch(({ code }) => code);
    }

    it("loads again, and refuses an account that other SQL has frozen", async () => {
      expect([await payDuring("state = 'frozen'"), await balanceOf()]).toEqual(["ILLEGAL_TRANSITION", 100]);
    });

    it("loads again, and keeps a deposit that other SQL has made", async () => {
      expect([(await payDuring("balance = balance + 500")).data, await balanceOf()]).toEqual([{
        balance: 590,
      }, 590]);
    });
  });

  describe("the client of a transaction", () => {
    it("keeps nothing of a query that comes after execute has thrown", async () => {
      const { world, pay } = await bank();
      const ended = gate();
      let credit!: Promise<unknown>;
      world.during = ({ ctx }) => {
        credit = ended.opened.then(() => ctx.db.query("UPDATE accounts SET balance = 110 WHERE id = 'a1'"));
        return Promise.all([Promise.reject(new Error("The debit failed")), credit]);
      };
      await refusal(pay());
      ended.open();
      await expect(credit).rejects.toThrow("its transaction has ended");
      expect(await balanceOf("a1")).toBe(100);
    });

    it("refuses every form of query after a commit, and takes every form before it", async () => {
      const { world, pay } = await bank({ options: { ledger: memoryLedger() } });
      let kept;
      world.during = async ({ ctx: { db } }) => {
        kept = db;
        await db.query({ text: "INSERT INTO log VALUES ($1)", values: ["config"] });
        await new Promise((resolve) => db.query("INSERT INTO log VALUES ('callback')", resolve));
      };
      await pay();
      await expect(kept.query("INSERT INTO log VALUES ('late')")).rejects.toThrow(
        "its transaction has ended",
      );
      expect(() => kept.query("INSERT INTO log VALUES ('late')", () => {})).toThrow(
        "its transaction has ended",
      );
      expect(await column("SELECT line FROM log")).toEqual(["config", "callback"]);
      expect(await column("SELECT count(DISTINCT xmin::text)::int FROM log")).toEqual([1]);
    });

    it("begins before a first query that does not parse, so the one beside it is rolled back", async () => {
      const pool = connect();
      const inside = (_, db) =>
        Promise.all([db.query("SELEKT"), db.query("INSERT INTO log VALUES ('beside')")]);
      const { pay } = await bank({
        pool,
        options: { transaction: stores.postgresTransaction(pool, inside) },
      });
      await refusal(pay());
      expect(await column("SELECT line FROM log")).toEqual([]);
    });
  });

  for (const errcode of ["P0001", "57014", "AB123"]) {
    it(`is a plain failure when a deferred trigger refuses the commit in German, with ${errcode}`, async () => {
      await other.query(`
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE '${errcode}'; END $$;
        CREATE CONSTRAINT TRIGGER refuse AFTER UPDATE ON accounts INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION refuse()`);
      const { world, pay } = await bank({ pool: connect(url, { options: "-c lc_messages=de_DE" }) });
      expect((await refusal(pay({ idempotency_key: "k" }))).details).toEqual({
        error_id: expect.any(String),
      });
      expect(world.errors).toMatchObject([{ cause: { severity: "FEHLER" } }]);
      await other.query("DROP TRIGGER refuse ON accounts");
      expect((await pay({ idempotency_key: "k" })).data).toEqual({ balance: 90 });
    });
  }

  for (const isolation of LEVELS) {
    describe(`at ${isolation}`, () => {
      it("excludes writes with and without a transaction from one record, across kits", async () => {
        const options = { lockTimeoutMs: 120_000 };
        const banks = [
          await bank({ isolation, options }),
          await bank({ isolation, options }),
          await bank({ isolation, options }),
        ];
        const { won } = await race(150, (n) => banks[n % 3].pay({}, n % 3 ? "pay" : "pay_apart"));
        expect([won.length, await balanceOf(), banks.flatMap(({ world }) => world.errors)]).toEqual([
          150,
          -1400,
          [],
        ]);
      });

      it("runs a key once, although one kit joins its transaction and another takes leases", async () => {
        const banks = [await bank({ isolation }), await bank({ isolation, pay: { transaction: false } })];
        const { won, replayed } = await race(
          80,
          (n) => banks[n % 2].pay({ id: `a${n >> 2}`, idempotency_key: `k${n >> 2}` }),
        );
        expect([won.length, replayed.length]).toEqual([20, 60]);
        expect(await column("SELECT DISTINCT balance FROM accounts ORDER BY 1")).toEqual([90, 100]);
      });

      for (const [name, rival] of [["a transaction", "pay"], ["a lease", "pay_apart"]]) {
        it(`sees a write by ${name} that came between its snapshot and its lock`, async () => {
          const second = await bank();
          const pool = connect();
          let begun = 0;
          async function inside(_, db) {
            await db.query("SELECT FROM log");
            if (++begun === 1) await second.pay({}, rival);
            return { db };
          }
          const first = await bank({
            pool,
            options: { transaction: stores.postgresTransaction(pool, inside, { isolation }) },
          });
          const seen: number[] = [];
          first.world.during = ({ current }) => seen.push(current.view.balance);
          await first.pay();
          expect([seen, await balanceOf()]).toEqual([[90], 80]);
        });
      }
    });
  }

  it("makes no two records conflict over the kit's own rows, at serializable", async () => {
    const pool = connect();
    const boss = await new PgBoss({ connectionString: url, supervise: false }).on("error", () => {}).start();
    let runs = 0;
    const record = { state: "on", view: {}, version: 1 };
    const work = { from: "on", title: "Work", execute: async () => (runs++, await sleep(5), record) };
    const lamp = initKit().defineResource({
      name: "lamp",
      states: ["on"],
      view: z.object({}),
      history: true,
      load: () => record,
      transitions: { touch: work, remind: { ...work, due: () => 1 } },
    });
    const kit = createKit({
      resources: [lamp],
      ctx: null,
      principal: () => "ada",
      system: () => "system",
      ...await stores.postgresStores(pool, { inside: (ctx) => ctx, boss, isolation: "serializable" }),
    });
    try {
      await race(80, (n) => kit.call("lamp_touch", { id: `l${n}`, idempotency_key: `k${n}` }));
      expect(runs).toBe(80);
      await race(8, () => runTimers(kit).then(() => ({ resource: "", allowed_next_actions: [], state: "" })));
      expect(runs).toBe(160);
    } finally {
      await boss.stop({ graceful: false });
    }
  });

  it("lets row-level security cover a write's load, a replay and a bulk call's preview", async () => {
    await other.query(`
      UPDATE accounts SET owner = 'sam' WHERE id = 'a1';
      ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON accounts USING (owner = current_setting('app.user'));
      CREATE ROLE teller; GRANT ALL ON accounts TO teller`);
    const pool = connect();
    const inTransaction = stores.postgresTransaction(pool, (_, db) => ({ db }));
    const transaction = (run, call) =>
      inTransaction(async (inside) => {
        await inside.ctx.db.query("SELECT set_config('app.user', $1, true)", [call.principal]);
        const query = async (text, values) => {
          await inside.ctx.db.query("SET LOCAL ROLE teller");
          return await inside.ctx.db.query(text, values).finally(() => inside.ctx.db.query("RESET ROLE"));
        };
        await run({ ...inside, ctx: { db: { query } } });
      }, call);
    const { kit, pay } = await bank({
      pool,
      pay: { bulk: { confirm: (_, records) => records.length !== 1 && "Both?" } },
      options: { transaction },
    });

    expect((await refusal(pay({ id: "a1" }))).code).toBe("NOT_FOUND");
    const { items, refused } = await kit.call("account_pay_many", { ids: ["a2", "a1"] });
    expect([items.length, refused[0].error.code]).toEqual([1, "NOT_FOUND"]);
    await pay({ idempotency_key: "k" });
    await other.query("UPDATE accounts SET owner = 'sam' WHERE id = 'a0'");
    expect((await refusal(pay({ idempotency_key: "k" }))).code).toBe("NOT_FOUND");
  });

  it("runs the entitlement once and outside, on a pool of 1, and keeps what assert wrote", async () => {
    const entitlement = {
      // It changes the very row that the write will change.
      async assert({ ctx, id }) {
        await ctx.db.query(
          `INSERT INTO log VALUES ('assert'); UPDATE accounts SET owner = owner WHERE id = '${id}'`,
        );
        return { ok: true };
      },
      settle: ({ ctx }, { applied }) => ctx.db.query("INSERT INTO log VALUES ($1)", [`settle ${applied}`]),
    };
    const { world, pay } = await bank({ pool: connect(url, { max: 1 }), options: { entitlement } });
    world.during = () => Promise.reject(new Error("The bank is down"));
    await refusal(pay({ idempotency_key: "k" }));
    world.during = () => {};
    const { won, replayed } = await race(10, () => pay({ idempotency_key: "k" }));
    expect([won.length, replayed.length, await balanceOf()]).toEqual([1, 9, 90]);
    expect(await column("SELECT line FROM log")).toEqual(["assert", "settle false", "assert", "settle true"]);
  });

  for (const [name, rival] of [["transactions", "pay"], ["leases", "pay_apart"]]) {
    it(`keeps a pool of 2 free while 40 ${name} wait for another kit's transactions`, async () => {
      const [holder, waiter] = [await bank(), await bank({ pool: connect(url, { max: 2 }) })];
      const [allHeld, release] = [gate(), gate()];
      holder.world.during = () => (holder.world.runs === 8 && allHeld.open(), release.opened);
      const held = race(8, (n) => holder.pay({ id: `a${n}` }));
      await allHeld.opened;
      const waiting = race(40, (n) => waiter.pay({ id: `a${n % 8}` }, rival));
      for (let n = 0; n < 10; n++) await waiter.pay({ id: "a50" });
      expect([waiter.world.runs, (await waiter.pay({}, "get")).data]).toEqual([10, { balance: 100 }]);
      release.open();
      expect([(await held).won.length, (await waiting).won.length, await balanceOf()]).toEqual([8, 40, 40]);
    });
  }

  it("ends the wait for a lock in time, although its holder has the only connection for writes", async () => {
    const { world, pay } = await bank({ pool: connect(url, { max: 2 }), options: { lockTimeoutMs: 50 } });
    const [entered, release] = [gate(), gate()];
    world.during = () => (entered.open(), release.opened);
    const holder = pay();
    await entered.opened;
    expect((await refusal(pay())).kind).toBe("busy");
    release.open();
    await holder;
    expect([(await pay()).data, world.errors]).toEqual([{ balance: 80 }, []]);
  });

  it("keeps the lease of a slow write with no transaction, while transactions poll its lock", async () => {
    const [holder, waiter] = [await bank({ leaseMs: 2000 }), await bank()];
    const entered = gate();
    holder.world.during = () => (entered.open(), sleep(4500));
    const slow = holder.pay({}, "pay_apart");
    await entered.opened;
    expect([(await waiter.pay()).data, (await slow).data]).toEqual([{ balance: 80 }, { balance: 90 }]);
    expect(holder.world.errors).toEqual([]);
  });

  it("is UNAVAILABLE while the database is down", async () => {
    const { world, pay } = await bank();
    await postgres.stop();
    const { code, kind } = await refusal(pay()).finally(postgres.start);
    expect([code, world.runs, world.errors.length > 0]).toEqual(["UNAVAILABLE", 0, true]);
    expect(["ledger", "lease_lost"]).toContain(kind);
    expect((await pay()).data).toEqual({ balance: 90 });
  });

  it("forgets a key after `keyTtlMs`", async () => {
    const { pay } = await bank({ options: { keyTtlMs: 3_600_000 } });
    for (const name of ["pay", "pay_apart"]) await pay({ idempotency_key: "k" }, name);
    const minutes = "round(extract(epoch FROM expires_at - now()) / 60)::int";
    expect(await column(`SELECT ${minutes} FROM chat_kit_ledger WHERE answer IS NOT NULL`)).toEqual([60, 60]);
    await other.query("UPDATE chat_kit_ledger SET expires_at = expires_at - interval '1 hour'");
    for (const name of ["pay", "pay_apart"]) await pay({ idempotency_key: "k" }, name);
    expect(await balanceOf()).toBe(60);
  });

  it("counts a timer's failures, on a pool of 1", async () => {
    const pool = connect(url, { max: 1 });
    const db = { executeSql: (text, values) => pool.query(text, values) };
    const boss = await new PgBoss({ db, supervise: false }).on("error", () => {}).start();
    const options = {
      system: () => "system",
      ...await stores.postgresStores(pool, { inside: (_, db) => ({ db }), boss }),
    };
    const { kit, world } = await bank({
      pool,
      options,
      pay: { due: () => 1, retry: { attempts: 3, delayMs: 0 } },
    });
    const effectKeys = new Set();
    world.during = (
      { effectKey },
    ) => (effectKeys.add(effectKey), Promise.reject(new Error("The bank is down")));
    await wake(kit, { resource: "account", id: "a0" });
    while ((await column("SELECT count(*)::int FROM pgboss.job"))[0]) await runTimers(kit);
    await boss.stop({ graceful: false });
    expect([world.runs, effectKeys.size, await balanceOf()]).toEqual([3, 1, 100]);
  });

  it("makes each write once behind pgbouncer in transaction mode", needs(PGBOUNCER), async () => {
    const bouncer = await startPgbouncer(url, 3);
    try {
      const open = () => bank({ pool: connect(bouncer.url), options: { lockTimeoutMs: 120_000 } });
      const banks = [await open(), await open()];
      const { won, replayed } = await race(240, (n) => {
        const write = n >> 1;
        return banks[n % 2].pay(
          { id: `a${write % 4}`, idempotency_key: `k${write}` },
          write % 3 ? "pay" : "pay_apart",
        );
      });
      expect([won.length, replayed.length, banks.flatMap(({ world }) => world.errors)]).toEqual([
        120,
        120,
        [],
      ]);
      expect(await column("SELECT balance FROM accounts WHERE balance <> 100")).toEqual([
        -200,
        -200,
        -200,
        -200,
      ]);
      // Nothing is left in a session, which the next client would get.
      expect(await column("SELECT count(*)::int FROM pg_locks WHERE locktype = 'advisory'")).toEqual([0]);
      for (let n = 0; n < 3; n++) {
        const { rows } = await pools.at(-1)!.query("SHOW idle_in_transaction_session_timeout");
        expect(rows).toEqual([{ idle_in_transaction_session_timeout: "0" }]);
      }
    } finally {
      await bouncer.close();
    }
  });

  describe("postgresStores", () => {
    it("passes each option to its store, and has no scheduler without a boss", async () => {
      const inside = (_, db) => ({ db });
      const options = { inside, schema: "it's $$ \\", leaseMs: 700, isolation: "serializable", keepDays: 1 };
      const opened = await stores.postgresStores(connect(), options);
      const { world, pay } = await bank({ options: opened });
      let level;
      world.during = async ({ ctx }) => [level] = (await ctx.db.query("SHOW transaction_isolation")).rows;
      await pay({ idempotency_key: "k" });
      expect([
        Object.keys(opened).sort(),
        opened.ledger.leaseMs,
        level,
        (await pay({ idempotency_key: "k" })).replayed,
      ])
        .toEqual([
          ["history", "ledger", "transaction"],
          700,
          { transaction_isolation: "serializable" },
          true,
        ]);
      expect(await column("SELECT schemaname FROM pg_tables WHERE tablename = 'chat_kit_history'")).toEqual([
        options.schema,
      ]);
      await expect(bank({ options: { ...opened, system: () => "system" }, pay: { due: () => 1 } }))
        .rejects.toThrow("give postgresStores() a `boss`");
    });

    it("names the mistake in a wrong argument", async () => {
      const inside = (ctx) => ctx;
      const mistakes = [
        [[other], "options such as { inside:"],
        [[url, { inside }], "it takes a pool"],
        [[other, { inside, isolaton: "serializable" }], "did you mean `isolation`?"],
        [[other, { inside, leaseMs: 10 }], "`leaseMs` must be"],
      ];
      for (const [args, message] of mistakes) {
        await expect(stores.postgresStores(...args)).rejects.toThrow(message);
      }
    });
  });
});
