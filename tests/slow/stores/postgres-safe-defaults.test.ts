// The cases of effect keys and tenants, on PostgreSQL and pg-boss.
import { postgresStores } from "@afford/chat-kit/sql";
import { Pool } from "pg";
import { PgBoss } from "pg-boss";
import { billing } from "../../fixtures/billing.ts";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { postgresSql } from "../../support/databases.ts";
import { effectKeyCases, effectKeyProperty } from "../../support/effect-key-cases.ts";
import { refusal } from "../../support/promises.ts";
import { ROWS_TABLE, type SiteKind, sqlRows, transactionFor } from "../../support/sites.ts";
import { tenantCases } from "../../support/tenant-cases.ts";
import { unnotedWriteCases } from "../../support/unnoted-write-cases.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";

describe("effect keys and tenants on PostgreSQL", { skip, timeout: 300_000 }, () => {
  const pools = new Set<Pool>();
  let postgres: Postgres, url: string, admin: Pool, boss: PgBoss;
  let count = 0;

  /** Each site has a schema and a queue of its own. */
  const sites = (
    transaction: SiteKind["transaction"],
    { isolation = undefined, max = 5 } = {},
  ): SiteKind => ({
    transaction,
    async open() {
      const schema = `site_${++count}`;
      await admin.query(`CREATE SCHEMA ${schema} ${ROWS_TABLE}`);
      return {
        async start() {
          const options = `-c search_path=${schema}`;
          const pool = new Pool({ connectionString: url, options, max, idleTimeoutMillis: 0 });
          const sockets: { destroy(): void }[] = [];
          pools.add(
            pool.on("error", () => {}).on("connect", (client) => sockets.push(client.connection.stream)),
          );
          const ctxOf = (db) => ({ rows: sqlRows(postgresSql(db)) });
          const inside = (_, db) => ctxOf(db);
          const stores = await postgresStores(pool, { inside, boss, schema, queue: schema, isolation });
          function kill() {
            pools.delete(pool);
            for (const socket of sockets) socket.destroy();
            // pg-boss would do this after ten seconds, when the leases of the dead server's timers end.
            void admin.query("UPDATE pgboss.job SET state = 'retry' WHERE name = $1 AND state = 'active'", [
              schema,
            ]);
          }
          return {
            options: {
              ctx: ctxOf(pool),
              ...stores,
              transaction: transactionFor(transaction, stores.transaction),
            },
            kill: transaction === "joined" ? kill : undefined,
          };
        },
        countCounters: async () => (await admin.query(`SELECT FROM ${schema}.chat_kit_counters`)).rowCount,
      };
    },
  });

  beforeAll(async () => {
    postgres = await startPostgres();
    url = await postgres.createDatabase();
    admin = new Pool({ connectionString: url });
    boss = await new PgBoss({ connectionString: url, supervise: false }).on("error", () => {}).start();
  });
  afterEach(async () => {
    await Promise.all([...pools].map((pool) => pool.end()));
    pools.clear();
  });
  afterAll(async () => {
    await boss.stop({ graceful: false });
    await admin.on("error", () => {}).end();
    await postgres.close();
  });

  const kinds = {
    "read committed": sites("joined"),
    "serializable": sites("joined", { isolation: "serializable" }),
    "an author's own transaction": sites("apart"),
    "no transaction": sites("none"),
  };
  for (const [name, kind] of Object.entries(kinds)) {
    describe(`with ${name}`, () => {
      effectKeyCases(kind);
      unnotedWriteCases(kind);
      effectKeyProperty(kind, { seeds: 2 });
      tenantCases(kind);
    });
  }

  for (const isolation of ["repeatable read", "serializable"]) {
    it(`charges once if other SQL makes a checkout fail to serialize, under ${isolation}`, async () => {
      const world = await billing(sites("joined", { isolation }));
      const account = await world.rows().get("account", 1);
      world.during = () => world.bank.keys.length || world.rows().put("account", 1, account);
      await world.call("account_checkout", { id: "1" });
      expect(world.bank.keys).toHaveLength(2);
      expect(await world.tally()).toEqual({ booked: ["payment_charge"], paid: ["payment_charge"] });
    });
  }

  it("renews a key although an SQL error then breaks the transaction", async () => {
    const world = await billing(sites("joined"));
    world.during = ({ ctx, effectKey, renewEffectKey }) => {
      world.during = () => {};
      world.bank.request(effectKey, "invoice_pay 1", "decline");
      renewEffectKey();
      return ctx.rows.get("invoice", "not a number");
    };
    const pay = () => world.call("invoice_pay", { id: "1", idempotency_key: "a" });
    expect((await refusal(pay())).code).toBe("INTERNAL");
    expect((await pay()).state).toBe("paid");
  });

  for (const [transaction, max] of [["apart", 1], ["apart", 2], ["joined", 1]] as const) {
    it(
      `makes inner calls on a pool of ${max} (transaction: ${transaction})`,
      { timeout: 20_000 },
      async () => {
        const { call, mishaps, tally } = await billing(sites(transaction, { max }));
        mishaps.push("decline");
        await refusal(call("account_checkout", { id: "1" }));
        await Promise.all([
          call("account_checkout", { id: "1" }),
          call("refund", { cents: 10, times: 2, idempotency_key: "a" }),
          call("invoice_pay", { id: "1" }),
          call("donate", { cents: 10, idempotency_key: "a" }),
        ]);
        const { booked, paid } = await tally();
        expect([paid.length, paid.sort()]).toEqual([5, booked.sort()]);
      },
    );
  }
});
