import { sleep, stopwatch } from "../../base/timers.ts";
import type { Acquisition, JoinedLedger, Ledger } from "../../core/storage/ledger.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { createBatcher } from "./batcher.ts";
import { LEDGER } from "../format.ts";
import { leaseOf, type SqlLedgerOptions } from "../options.ts";
import { isPostgres } from "./connection.ts";
import { joinPostgres } from "./joined-ledger.ts";
import { LEDGER_LAYOUT } from "./ledger-layout.ts";
import { finishValues, statementsOn } from "./ledger-statements.ts";
import { type PostgresPool, queryOn } from "./pool.ts";
import { quoteSchema } from "./schema.ts";
import { prepareTables } from "./tables.ts";
import { createSweeper } from "../sweeper.ts";

/** The settings of a PostgreSQL ledger. */
export interface PostgresLedgerOptions extends SqlLedgerOptions {
  /** The exact name of the schema that holds the tables. Without it, the search path finds them. */
  schema?: string;
}

const MAX_BATCH_WAIT_MS = 500;
const LOCKED_RETRY_MS = 10;

/**
 * Opens a ledger in PostgreSQL, for any number of machines. It creates its tables and functions if they are missing.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { postgresLedger, type PostgresPool } from "@afford/chat-kit/sql";
 *
 * declare const pool: PostgresPool; // new pg.Pool()
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const ledger = await postgresLedger(pool, { schema: "shop" });
 * const kit = createKit({ ctx: { pool }, principal: (auth) => userOf(auth?.token), ledger });
 * ```
 */
export async function postgresLedger(
  pool: PostgresPool,
  options: PostgresLedgerOptions = {},
): Promise<Ledger> {
  if (typeof pool?.query !== "function") {
    throw new TypeError("Cannot open the ledger: postgresLedger takes a pool, such as `new pg.Pool()`");
  }
  checkSpelling("open the ledger", options, ["leaseMs", "schema"]);
  const leaseMs = leaseOf(options, LEDGER);
  const schema = quoteSchema(options.schema, LEDGER);
  const query = queryOn(pool);
  await prepareTables(query, LEDGER_LAYOUT, schema);
  const sql = statementsOn(schema ? `${schema}.` : "", leaseMs);
  const sweep = createSweeper(leaseMs, async () => (await query(sql.sweep)).length);
  // Renewals are batched. Otherwise the calls that wait for a small pool would fill it with their own renewals.
  const renewAll = createBatcher(
    Math.min(leaseMs / 20, MAX_BATCH_WAIT_MS),
    (entries: [name: string, holder: string][]) =>
      query(sql.renew, [entries.map(([name]) => name), entries.map(([, holder]) => holder), leaseMs]),
  );

  return {
    leaseMs,
    async acquire(name, holder): Promise<Acquisition> {
      const [row] = await query(sql.acquire, [name, holder, leaseMs]);
      if (typeof row?.answer === "string") return { status: "answered", answer: row.answer };
      if (!row?.name) return { status: "held" };
      sweep();
      return { status: "acquired" };
    },
    within(connection): JoinedLedger | undefined {
      if (!isPostgres(connection)) return undefined;
      sweep();
      return joinPostgres(connection, sql, leaseMs);
    },
    async renew(name, holder): Promise<boolean> {
      for (const elapsed = stopwatch(); elapsed() < leaseMs; await sleep(LOCKED_RETRY_MS)) {
        const row = (await renewAll([name, holder])).find((row) =>
          row.name === name && row.holder === holder
        );
        if (row?.outcome !== "locked") return !!row;
      }
      throw new Error("Cannot renew a lease: a transaction keeps its row locked");
    },
    release: async (name, holder) => void await query(sql.release, [name, holder]),
    complete: async (name, holder, answer, ttlMs) =>
      (await query(sql.complete, [name, holder, ttlMs, answer])).length > 0,
    async readCounters(names): Promise<number[]> {
      const rows = await query(sql.readCounters, [names]);
      return names.map((name) => Number(rows.find((row) => row.name === name)?.value ?? 0));
    },
    raiseCounters: async (counters) => void await query(sql.finish, finishValues(undefined, counters)),
  };
}
