// Writes happen once while the database restarts, or connections to it go silent.
import { setTimeout as sleep } from "node:timers/promises";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { postgresLedger } from "@afford/chat-kit/sql";
import { Pool } from "pg";
import { sqliteFiles, sqliteSql } from "../../support/databases.ts";
import { createTables, invoiceKit, type Options, type Sql, tally } from "../../fixtures/sql-invoices.ts";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "../../support/bdd.ts";
import { gate } from "../../support/promises.ts";
import { INFO } from "../../support/servers.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { startProxy } from "../support/postgres-proxy.ts";

const LEASE_MS = 2000;
const RENEW = /UPDATE chat_kit_ledger SET expires_at/;
const COMPLETE = /UPDATE chat_kit_ledger SET holder = NULL/;
const limit = { timeout: 20_000 };

describe("a write on a faulty PostgreSQL", { skip }, () => {
  const files = sqliteFiles();
  const pools: Pool[] = [];
  let postgres: Postgres, proxy: Awaited<ReturnType<typeof startProxy>>, directUrl: string, sql: Sql;

  /** An instance of the product. Its records are in SQLite, so the faults reach only its ledger. */
  async function instance(
    name: string,
    url: string,
    { leaseMs = LEASE_MS, ...options }: Partial<Options> & { leaseMs?: number } = {},
  ) {
    const pool = new Pool({ connectionString: url });
    pools.push(pool);
    const ledger = await postgresLedger(pool, { leaseMs });
    const host = createHttpFetchHandler(invoiceKit({ sql, ledger, name, onError() {}, ...options }), INFO);
    async function call(capability: string, key?: string) {
      const headers = { "content-type": "application/json", ...key && { "idempotency-key": key } };
      const request = new Request(`http://localhost/api/kit/${capability}`, {
        method: "POST",
        headers,
        body: '{"id":"1"}',
      });
      return await (await host(request)).json();
    }
    return { call, close: host.close, pool };
  }

  beforeAll(async () => postgres = await startPostgres());
  beforeEach(async () => {
    directUrl = await postgres.createDatabase();
    proxy = await startProxy(directUrl);
    sql = sqliteSql(files.open());
    await createTables(sql);
  });
  afterEach(async () => {
    await proxy.close();
    await Promise.all(pools.splice(0).map((pool) => pool.end()));
    files.remove();
  });
  afterAll(() => postgres.close());

  it("is made once when the database restarts just as execute returns", limit, async () => {
    const first = await instance("first", proxy.url, { leaseMs: 60_000, bank: postgres.stop });
    const second = await instance("second", directUrl);
    const replay = { data: { receipts: ["first"] }, replayed: true };
    let answersAtClose: Promise<unknown>;
    try {
      // The database stays down until both replies have come.
      expect(await first.call("order_refund", "k")).toMatchObject({ data: replay.data });
      expect(await first.call("order_refund", "k")).toMatchObject(replay);
      answersAtClose = first.close()
        .then(() => second.pool.query("SELECT FROM chat_kit_ledger WHERE answer LIKE '%receipts%'"))
        .then(({ rowCount }) => rowCount, (error) => error);
      await sleep(1500);
    } finally {
      await postgres.start();
    }
    expect(await answersAtClose).toBe(1);
    expect(await second.call("order_refund", "k")).toMatchObject(replay);
    expect((await tally(sql)).executed).toBe(1);
  });

  for (const moment of ["before", "after"] as const) {
    it(
      `keeps its lock when a connection goes silent ${moment} a renewal reaches the server`,
      limit,
      async () => {
        const paid = gate();
        let signal!: AbortSignal;
        const first = await instance("first", proxy.url, {
          bank: (call) => (signal = call.signal, paid.opened),
        });
        const second = await instance("second", directUrl);
        const silenced = proxy.silence(RENEW, moment);
        const payment = first.call("invoice_pay");
        await silenced;
        const rival = second.call("invoice_pay");
        // If the lease runs out, the rival pays in this time.
        await sleep(LEASE_MS * 1.5);
        paid.open();

        expect(await payment).toMatchObject({ data: { receipt: "first" } });
        expect(await rival).toMatchObject({ error: { code: "ILLEGAL_TRANSITION" } });
        expect(await tally(sql)).toEqual({ executed: 1, settled: 1 });
        expect(signal.aborted).toBe(false);
      },
    );

    it(
      `is replayed when a connection goes silent ${moment} its answer reaches the server`,
      limit,
      async () => {
        const errors: unknown[] = [];
        const first = await instance("first", proxy.url, { onError: (error) => errors.push(error) });
        const second = await instance("second", directUrl);
        const silenced = proxy.silence(COMPLETE, moment);
        const data = { receipts: ["first"] };
        expect(await first.call("order_refund", "k")).toMatchObject({ data });
        await silenced;

        for (const { call } of [second, first]) {
          expect(await call("order_refund", "k")).toMatchObject({ data, replayed: true });
        }
        expect((await tally(sql)).executed).toBe(1);
        await first.close();
        expect(errors.join()).not.toMatch(/lost/i);
      },
    );
  }

  it(
    "is aborted, and onError hears of the lost lease, when every connection goes silent",
    limit,
    async () => {
      const errors: unknown[] = [];
      const [aborted, paid] = [gate<AbortSignal>(), gate()];
      const first = await instance("first", proxy.url, {
        onError: (error) => errors.push(error),
        bank({ signal }) {
          proxy.silenceAll();
          signal.addEventListener("abort", () => aborted.open(signal));
          return paid.opened;
        },
      });
      const payment = first.call("invoice_pay");
      const { reason } = await aborted.opened;
      const heard = errors.join();
      paid.open();
      await payment;
      expect(reason.kind).toBe("lease_lost");
      expect(heard).toMatch(/lease.*(lost|ran out)|lost.*lease/i);
    },
  );
});
