// Transactions on a real PostgreSQL: cut connections, small pools, isolation levels and SQL errors.
import { setTimeout as sleep } from "node:timers/promises";
import { memoryLedger, type Transaction } from "@afford/chat-kit";
import { postgresLedger, postgresTransaction, type PostgresTransactionOptions } from "@afford/chat-kit/sql";
import { Client, Pool } from "pg";
import type { Sql } from "../../fixtures/sql-invoices.ts";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "../../support/bdd.ts";
import { postgresSql } from "../../support/databases.ts";
import { gate, refusal } from "../../support/promises.ts";
import {
  bankKit,
  type BankOptions,
  books,
  type Ctx,
  openAccounts,
  OPENING_BALANCE,
} from "../support/bank.ts";
import { countCommits, type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { startProxy } from "../support/postgres-proxy.ts";

// A process that is paused for a lease loses its transaction, and a busy machine can pause one for a second.
const LEASE_MS = 2000;
const NOTHING = { entries: 0, added: 0, holds: 0 };
const ONE_DEPOSIT = { entries: 1, added: 5, holds: 0 };
const DEPOSITED = { data: { balance: OPENING_BALANCE + 5 } };
const [CHARGED, NOT_CHARGED] = [{ success: true, applied: true }, { success: false, applied: false }];

interface Options extends PostgresTransactionOptions, Pick<BankOptions, "ledger" | "at"> {
  url?: string;
  max?: number;
  leaseMs?: number;
  settles?: boolean;
  transaction?(pool: Pool): Transaction<Ctx>;
  /** Runs inside `execute`, after its rows are written. */
  inside?(context): unknown;
}

/** The function that the docs ask of an author who does without the helper. */
const byHand = (joins: boolean) => (pool: Pool): Transaction<Ctx> => async (run) => {
  const client = await pool.connect();
  const ignore = () => {};
  client.on("error", ignore);
  try {
    await client.query("BEGIN");
    await run({ ctx: { sql: postgresSql(client) }, connection: joins ? client : undefined });
    await client.query("COMMIT");
  } catch (error) {
    await client.query("ROLLBACK").catch(ignore);
    throw error;
  } finally {
    client.release();
    client.off("error", ignore);
  }
};

describe("a transaction on PostgreSQL", { skip, timeout: 360_000 }, () => {
  const pools: Pool[] = [];
  let postgres: Postgres, proxy: Awaited<ReturnType<typeof startProxy>>, directUrl: string, sql: Sql;

  function connect(connectionString: string, settings = {}) {
    pools.push(new Pool({ connectionString, ...settings }).on("error", () => {}));
    return pools.at(-1)!;
  }

  async function bank(
    { url = directUrl, max, leaseMs, isolation, settles = true, ...options }: Options = {},
  ) {
    const [statements, settled, errors]: unknown[][] = [[], [], []];
    class CountingClient extends Client {
      query(...args) {
        statements.push(args[0]);
        return super.query(...args);
      }
    }
    const pool = connect(url, { max, Client: CountingClient });
    const shared = await postgresLedger(pool, { leaseMs });
    const kit = bankKit({
      sql: postgresSql(pool),
      ledger: options.ledger ?? shared,
      transaction: options.transaction?.(pool) ??
        postgresTransaction<Ctx>(pool, (_, client) => ({ sql: postgresSql(client) }), { isolation }),
      at: options.at ?? ((point, context) => point === "inside execute" && options.inside?.(context)),
      settle: settles ? (outcome) => void settled.push(outcome) : undefined,
      onError: (error) => void errors.push(error),
    });
    const call = (name: string, args: object, idempotencyKey: string) =>
      kit.call(`account_${name}`, { cents: 5, memo: idempotencyKey, ...args }, undefined, { idempotencyKey });
    const deposit = (key = "k", id = "a0") => call("deposit", { id }, key);
    return { call, deposit, statements, settled, errors };
  }

  /** Makes calls at once, and answers with the refusals. */
  async function refusalsOf(count: number, call: (index: number) => Promise<unknown>) {
    const outcomes = await Promise.allSettled(Array.from({ length: count }, (_, index) => call(index)));
    return outcomes.flatMap((outcome) => outcome.status === "rejected" ? String(outcome.reason) : []);
  }

  beforeAll(async () => postgres = await startPostgres());
  beforeEach(async () => {
    directUrl = await postgres.createDatabase();
    proxy = await startProxy(directUrl);
    await openAccounts(sql = postgresSql(connect(directUrl)), 400);
  });
  afterEach(async () => {
    await proxy.close();
    await Promise.all(pools.splice(0).map((pool) => pool.end()));
  });
  afterAll(() => postgres.close());

  for (const [settles, trips] of [[false, 5], [true, 8]] as const) {
    it(`takes ${trips} round trips and one commit for a keyed write, ${settles ? "with" : "without"} an entitlement`, async () => {
      // No renewal or sweep falls due within so long a lease.
      const { deposit, statements } = await bank({ settles, leaseMs: 600_000 });
      await deposit("warm", "a1");
      statements.length = 0;
      expect(await countCommits(connect(directUrl), deposit)).toBe(1);
      // The bank's `execute` has two statements, where the count allows for one.
      const counted = statements.filter((text) => !/INSERT INTO entries|LIMIT/.test(String(text)));
      expect(counted).toHaveLength(trips);
      expect(await books(sql)).toEqual({ entries: 2, added: 10, holds: 0 });
    });
  }

  const joining: Record<string, Options> = {
    "with settle": {},
    "without settle": { settles: false },
    "in a hand-written function": { transaction: byHand(true) },
  };
  for (const [name, options] of Object.entries(joining)) {
    for (const moment of ["before", "after"] as const) {
      it(`is made once when it is cut off ${moment} COMMIT reaches the server, ${name}`, async () => {
        const { deposit, settled } = await bank({ ...options, url: proxy.url });
        proxy.cut(/COMMIT/, moment);
        expect(await refusal(deposit())).toMatchObject({ code: "INTERNAL", details: { outcome: "unknown" } });
        expect(settled).toEqual(options.settles === false ? [] : [{ success: false, applied: true }]);
        expect(await books(sql)).toEqual(moment === "after" ? ONE_DEPOSIT : NOTHING);

        const retry = await deposit();
        expect(retry).toMatchObject(DEPOSITED);
        expect(!!retry.replayed).toBe(moment === "after");
        expect(await books(sql)).toEqual(ONE_DEPOSIT);
      });
    }
  }

  for (const statement of [/BEGIN/, /INSERT INTO entries/, /chat_kit_finish/]) {
    it(`is lease_lost, and not charged, when it is cut off at ${statement.source}`, async () => {
      const { deposit, settled } = await bank({ url: proxy.url });
      proxy.cut(statement, "after");
      expect(await refusal(deposit())).toMatchObject({ code: "UNAVAILABLE", kind: "lease_lost" });
      // `assert` has not run when the first transaction begins.
      expect(settled).toEqual(statement.source === "BEGIN" ? [] : [NOT_CHARGED]);
      expect(await books(sql)).toEqual(NOTHING);
      expect(await deposit()).toMatchObject(DEPOSITED);
    });
  }

  it("ends at the pool's query_timeout when COMMIT meets silence, and is replayed", async () => {
    const { deposit } = await bank({ url: `${proxy.url}?query_timeout=${LEASE_MS}` });
    proxy.silence(/COMMIT/, "after");
    expect(await refusal(deposit())).toMatchObject({ details: { outcome: "unknown" } });
    expect(await deposit()).toMatchObject({ ...DEPOSITED, replayed: true });
    expect(await books(sql)).toEqual(ONE_DEPOSIT);
  });

  describe("with a pool of 2", () => {
    it("serves 200 writes at once", async () => {
      const { deposit, errors } = await bank({ max: 2 });
      expect(await refusalsOf(200, (index) => deposit(`k${index}`, `a${index % 100}`))).toEqual([]);
      expect(await books(sql)).toEqual({ entries: 200, added: 1000, holds: 0 });
      expect(errors).toEqual([]);
    });

    it("serves 200 writes with inner calls", async () => {
      const { call, errors } = await bank({ max: 2 });
      const transfer = (n: number) =>
        call("transfer", { id: `a${n % 100}`, to: `a${99 - n % 100}` }, `k${n}`);
      expect(await refusalsOf(200, transfer)).toEqual([]);
      expect(await books(sql)).toEqual({ entries: 400, added: 0, holds: 0 });
      expect(errors).toEqual([]);
    });

    it("serves 200 slow writes that wait for several leases", async () => {
      const { deposit, errors } = await bank({ max: 2, leaseMs: LEASE_MS, inside: () => sleep(30) });
      expect(await refusalsOf(200, (index) => deposit(`k${index}`, `a${index}`))).toEqual([]);
      expect(await books(sql)).toEqual({ entries: 200, added: 1000, holds: 0 });
      expect(errors).toEqual([]);
    });

    it("loses neither a write that must run again, nor another process's write to its record", async () => {
      const [failing, queued, blocking] = [gate(), gate(), gate()];
      let [arrivals, runs] = [0, 0];
      const { deposit } = await bank({
        max: 2,
        leaseMs: LEASE_MS,
        async at(point, context) {
          if (point === "before execute" && ++arrivals === 2) queued.open();
          if (point !== "inside execute" || ++runs > 2) return;
          if (runs === 2) return blocking.open(), await sleep(LEASE_MS * 2);
          failing.open();
          await queued.opened;
          await context.ctx.sql("DO $$ BEGIN RAISE serialization_failure; END $$");
        },
      });
      const rival = await bank({ leaseMs: LEASE_MS });
      const retried = deposit();
      await failing.opened;
      const slow = deposit("slow", "a1");
      await blocking.opened;
      const replies = await Promise.all([retried, rival.deposit("rival"), slow]);
      // The rollback frees the record, so either of its two deposits may be the first.
      const [first, second, other] = replies.map(({ data }) => data.balance - OPENING_BALANCE);
      expect([new Set([first, second]), other]).toEqual([new Set([5, 10]), 5]);
    });
  });

  for (const isolation of ["repeatable read", "serializable"] as const) {
    for (const source of ["the option", "the database's default"]) {
      describe(`at ${isolation}, by ${source}`, () => {
        async function strictBank(options: Options) {
          if (source === "the option") return await bank({ ...options, isolation });
          const database = new URL(directUrl).pathname.slice(1);
          await sql(`ALTER DATABASE ${database} SET default_transaction_isolation = '${isolation}'`);
          return await bank(options);
        }

        it("keeps its key and its lock through an execute that outlasts its lease", async () => {
          const [begun, levels] = [gate(), [] as unknown[]];
          const slow = await strictBank({
            leaseMs: LEASE_MS,
            async inside({ ctx }) {
              levels.push(...await ctx.sql("SHOW transaction_isolation"));
              begun.open();
              await sleep(LEASE_MS * 1.6);
            },
          });
          const rival = await strictBank({ leaseMs: LEASE_MS });
          const first = slow.deposit();
          await begun.opened;
          expect(await Promise.all([first, rival.deposit(), rival.deposit("other")])).toMatchObject([
            DEPOSITED,
            { ...DEPOSITED, replayed: true },
            { data: { balance: OPENING_BALANCE + 10 } },
          ]);
          expect(levels).toEqual([{ transaction_isolation: isolation }]);
          expect(await books(sql)).toEqual({ entries: 2, added: 10, holds: 0 });
          expect([...slow.errors, ...rival.errors]).toEqual([]);
        });

        it("runs execute again after a serialization failure, with one effectKey and one charge", async () => {
          const effectKeys: string[] = [];
          const touch = "UPDATE accounts SET balance = balance WHERE id = 'a1'";
          const { deposit, settled, errors } = await strictBank({
            async inside({ ctx, effectKey }) {
              if (effectKeys.push(effectKey) === 1) await sql(touch);
              await ctx.sql(touch);
            },
          });
          expect(await deposit()).toMatchObject(DEPOSITED);
          expect(effectKeys).toEqual([effectKeys[0], effectKeys[0]]);
          expect({ settled, errors }).toEqual({ settled: [CHARGED], errors: [] });
          expect(await books(sql)).toEqual(ONE_DEPOSIT);
        });

        it("serves 100 writes at once from two kits", async () => {
          const banks = [await strictBank({ settles: false }), await strictBank({})];
          const refusals = await refusalsOf(100, (n) => banks[n % 2].deposit(`k${n}`, `a${n % 25}`));
          expect([...banks.flatMap(({ errors }) => errors), ...refusals]).toEqual([]);
          expect(await books(sql)).toEqual({ entries: 100, added: 500, holds: 0 });
        });
      });
    }
  }

  it("runs execute again when the serialization failure comes at COMMIT", async () => {
    const other = await connect(directUrl).connect();
    let runs = 0;
    const { deposit, settled } = await bank({
      isolation: "serializable",
      async at(point, context) {
        // Each of two transactions reads what the other one writes, and the other one commits first.
        if (point === "inside execute" && ++runs === 1) {
          await context.ctx.sql("SELECT FROM accounts WHERE id = 'a1'");
          await other.query(`BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM entries;
            UPDATE accounts SET balance = balance WHERE id = 'a1'`);
        }
        if (point === "before the commit" && runs === 1) await other.query("COMMIT");
      },
    });
    expect(await deposit().finally(() => other.release())).toMatchObject(DEPOSITED);
    expect({ runs, settled }).toEqual({ runs: 2, settled: [CHARGED] });
    expect(await books(sql)).toEqual(ONE_DEPOSIT);
  });

  const setUps: Record<string, () => Options> = {
    "the helper": () => ({}),
    "the helper and the memory ledger": () => ({ ledger: memoryLedger() }),
    "a hand-written function with a connection": () => ({ transaction: byHand(true) }),
    "a hand-written function without a connection": () => ({ transaction: byHand(false) }),
  };
  for (const [name, setUp] of Object.entries(setUps)) {
    describe(`with ${name}`, () => {
      it("makes a write that outlasts its lease once, for racing calls with one key", async () => {
        const { deposit, settled, errors } = await bank({
          ...setUp(),
          leaseMs: LEASE_MS,
          inside: () => sleep(LEASE_MS * 1.2),
        });
        expect(await Promise.all([deposit(), deposit()])).toMatchObject([DEPOSITED, { replayed: true }]);
        expect({ settled, errors }).toEqual({ settled: [CHARGED], errors: [] });
        expect(await books(sql)).toEqual(ONE_DEPOSIT);
      });

      it("leaves no row and no charge after a failure, and frees the key", async () => {
        await sql("CREATE TABLE pairs (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED)");
        let inside: Options["inside"];
        const { call, deposit, settled, errors } = await bank({ ...setUp(), inside: (it) => inside?.(it) });
        const failures: [RegExp, Options["inside"]][] = [
          [/balance/, ({ result }) => result.view.balance = "lost"],
          [/division by zero/, ({ ctx }) => ctx.sql("SELECT 1 / 0")],
          [/duplicate key/, ({ ctx }) => ctx.sql("INSERT INTO pairs VALUES (1), (1)")],
        ];
        // Without a connection, only the author's own function can see that COMMIT answered ROLLBACK.
        if (!name.includes("without")) {
          failures.push([/went on after an SQL error/, ({ ctx }) => ctx.sql("SELECT 1 / 0").catch(() => {})]);
        }
        for (const [reported, failure] of failures) {
          inside = failure;
          const { code, details } = await refusal(deposit());
          expect([code, details.outcome]).toEqual(["INTERNAL", undefined]);
          expect(errors.splice(0).map(String)).toEqual([expect.stringMatching(reported)]);
          expect(settled.splice(0)).toEqual([NOT_CHARGED]);
          expect(await books(sql)).toEqual(NOTHING);
        }
        inside = undefined;
        const innerRefusal = await refusal(call("transfer", { id: "a0", to: "a1", cents: -5 }, "k"));
        expect(innerRefusal.message).toContain("can't take money");
        expect(settled).toEqual([NOT_CHARGED]);
        expect(await deposit()).toMatchObject(DEPOSITED);
        expect(await books(sql)).toEqual(ONE_DEPOSIT);
      });

      // Without a connection, the kit cannot see the transaction.
      if (name.includes("without")) return;
      for (const [end, left] of [["COMMIT", ONE_DEPOSIT], ["ROLLBACK", NOTHING]] as const) {
        it(`reports an unknown outcome, and runs once, if execute sends ${end}`, async () => {
          const { deposit, settled, errors } = await bank({ ...setUp(), inside: ({ ctx }) => ctx.sql(end) });
          for (let tries = 0; tries < 2; tries++) {
            expect(await refusal(deposit())).toMatchObject({ details: { outcome: "unknown" } });
          }
          expect(errors.map(String)).toEqual([expect.stringContaining("ended before `execute` did")]);
          expect(settled).toEqual([{ success: false, applied: true }]);
          expect(await books(sql)).toEqual(left);
        });
      }
    });
  }

  it("does not retry a serialization failure that comes after execute's own COMMIT", async () => {
    const { deposit, errors } = await bank({
      async inside({ ctx }) {
        await ctx.sql("COMMIT");
        await sql("DO $$ BEGIN RAISE serialization_failure; END $$");
      },
    });
    expect(await refusal(deposit())).toMatchObject({ details: { outcome: "unknown" } });
    expect(errors).toMatchObject([{ cause: { code: "40001" } }]);
    expect(await books(sql)).toEqual(ONE_DEPOSIT);
  });

  it("never repeats a write whose commit got no answer, where the ledger can't join", async () => {
    const { deposit } = await bank({ url: proxy.url, ledger: memoryLedger() });
    proxy.cut(/COMMIT/, "after");
    for (let tries = 0; tries < 2; tries++) {
      expect(await refusal(deposit())).toMatchObject({ details: { outcome: "unknown" } });
    }
    // This waits for the commit, which the server may still be making.
    await sql("SELECT FROM accounts WHERE id = 'a0' FOR UPDATE");
    expect(await books(sql)).toEqual(ONE_DEPOSIT);
  });

  it("goes on after an SQL error that a savepoint undoes, however long that takes", async () => {
    const { deposit, errors } = await bank({
      leaseMs: LEASE_MS,
      async inside({ ctx }) {
        await ctx.sql("SAVEPOINT attempt");
        await ctx.sql("SELECT 1 / 0").catch(() => sleep(LEASE_MS * 1.2));
        await ctx.sql("ROLLBACK TO attempt");
      },
    });
    expect(await deposit()).toMatchObject(DEPOSITED);
    expect(errors).toEqual([]);
  });
});
