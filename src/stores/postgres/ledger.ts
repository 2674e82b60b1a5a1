import {
  ACQUIRE_BOTH,
  type Acquisition,
  type BatchingLedger,
  type HeldEntry,
  type Ledger,
} from "../../core/storage/ledger.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { createBatcher } from "./batcher.ts";
import { LEDGER } from "../format.ts";
import { leaseOf, type SqlLedgerOptions } from "../options.ts";
import { isPostgres } from "./connection.ts";
import { joinPostgres } from "./joined-ledger.ts";
import { LEDGER_LAYOUT, statementsOn } from "./ledger-statements.ts";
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

/**
 * Opens a ledger in PostgreSQL, for any number of machines. It creates its two tables if they are missing.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { postgresLedger, type PostgresPool } from "@afford/chat-kit/sql";
 *
 * declare const pool: PostgresPool; // new pg.Pool()
 *
 * const ledger = await postgresLedger(pool, { schema: "shop" });
 * const kit = createKit({ ctx: { pool }, principal: (auth) => auth?.token, ledger });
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
  const table = await prepareTables(query, LEDGER_LAYOUT, schema);
  const sql = statementsOn(table);
  const sweep = createSweeper(leaseMs, async () => (await query(sql.sweep)).length);
  // Renewals are batched. Otherwise the calls that wait for a small pool would fill it with their own renewals.
  const renew = createBatcher(Math.min(leaseMs / 20, MAX_BATCH_WAIT_MS), async (entries: HeldEntry[]) => {
    const [names, holders] = [entries.map(({ name }) => name), entries.map(({ holder }) => holder)];
    const rows = await query(sql.renew, [names, holders, leaseMs]);
    return new Map(rows.map(({ name, holder }) => [name, holder]));
  });

  function acquired(): Acquisition {
    sweep();
    return { status: "acquired" };
  }

  const ledger: BatchingLedger = {
    leaseMs,
    async acquire(name, holder): Promise<Acquisition> {
      let rows = await query(sql.acquire, [name, holder, leaseMs]);
      if (rows[0]?.found === "expired") rows = await query(sql.acquireExpired, [name, holder, leaseMs]);
      if (rows.some(({ found }) => found === "taken")) return acquired();
      const answer = rows[0]?.found === "live" && rows[0].answer;
      return typeof answer === "string" ? { status: "answered", answer } : { status: "held" };
    },
    async [ACQUIRE_BOTH](key, lock): Promise<[Acquisition, Acquisition]> {
      const rows = await query(sql.acquireBoth, [key.name, key.holder, leaseMs, lock.name, lock.holder]);
      const outcomeOf = ({ name }: HeldEntry): Acquisition =>
        rows.some((row) => row.name === name) ? acquired() : { status: "held" };
      return [outcomeOf(key), outcomeOf(lock)];
    },
    within: (connection) => isPostgres(connection) ? joinPostgres(connection, table, leaseMs) : undefined,
    renew: async (name, holder) => (await renew({ name, holder })).get(name) === holder,
    release: async (name, holder) => void await query(sql.release, [name, holder]),
    complete: async (name, holder, answer, ttlMs) =>
      (await query(sql.complete, [name, holder, ttlMs, answer])).length > 0,
    remember: async (name, value, ttlMs) =>
      String((await query(sql.remember, [name, value, ttlMs]))[0].answer),
  };
  return ledger;
}
