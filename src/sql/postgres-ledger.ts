import { fieldsOf } from "../base/objects.ts";
import type { Acquisition, Ledger } from "../core/once/ledger.ts";
import { checkSpelling, leaseOf, type PostgresLedgerOptions } from "./options.ts";
import { isPostgres, joinPostgres } from "./postgres-joined.ts";
import { quoteSchema } from "./postgres-schema.ts";
import { statementsOn } from "./postgres-statements.ts";
import { prepareTables, type Query } from "./postgres-tables.ts";
import { createSweeper } from "./sweeper.ts";

/** What the ledger needs of a `pg` Pool. */
export interface PostgresPool {
  /** Runs SQL on any free connection, outside any transaction. */
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
  /** Listens for the errors of idle connections. */
  on?(event: "error", listener: () => void): unknown;
  /** Counts those who listen already. */
  listenerCount?(event: "error"): number;
}

const SERIALIZATION_FAILURE = "40001";
const MAX_TRIES = 10;

/** A ledger in PostgreSQL, for any number of machines. It creates its two tables if they are missing. */
export async function postgresLedger(
  pool: PostgresPool,
  options: PostgresLedgerOptions = {},
): Promise<Ledger> {
  if (typeof pool?.query !== "function") {
    throw new TypeError("Cannot open the ledger: postgresLedger takes a pool, such as `new pg.Pool()`");
  }
  checkSpelling(options, ["leaseMs", "schema"]);
  const leaseMs = leaseOf(options);
  const schema = options.schema === undefined ? undefined : quoteSchema(options.schema);
  // pg drops an idle connection that fails and emits the error, which ends the process if nobody listens.
  if (pool.listenerCount?.("error") === 0) pool.on?.("error", () => {});

  const query = queryOn(pool);
  const table = await prepareTables(query, schema);
  const sql = statementsOn(table);
  const sweep = createSweeper(leaseMs, async () => (await query(sql.sweep)).length);

  function acquisitionOf(row: Record<string, unknown>, entry: "key" | "lock"): Acquisition {
    const answer = row[`${entry}_answer`];
    if (!row[`${entry}_taken`]) {
      return typeof answer === "string" ? { status: "answered", answer } : { status: "held" };
    }
    sweep();
    return { status: "acquired" };
  }

  return {
    leaseMs,
    acquire: async (name, holder) =>
      acquisitionOf((await query(sql.acquire, [name, holder, leaseMs]))[0], "key"),
    async acquireBoth(key, lock): Promise<[Acquisition, Acquisition]> {
      const [row] = await query(sql.acquireBoth, [key.name, key.holder, leaseMs, lock.name, lock.holder]);
      return [acquisitionOf(row, "key"), acquisitionOf(row, "lock")];
    },
    within: (connection) => isPostgres(connection) ? joinPostgres(connection, table, leaseMs) : undefined,
    renew: async (name, holder) => (await query(sql.renew, [name, holder, leaseMs])).length > 0,
    release: async (name, holder) => void await query(sql.release, [name, holder]),
    complete: async (name, holder, answer, ttlMs) =>
      (await query(sql.complete, [name, holder, ttlMs, answer])).length > 0,
    remember: async (name, value, ttlMs) =>
      String((await query(sql.remember, [name, value, ttlMs]))[0].answer),
  };
}

/** Where the default isolation is above READ COMMITTED, the loser of a race is undone and must ask again. */
function queryOn(pool: PostgresPool): Query {
  return async (text, values) => {
    for (let tries = 1;; tries++) {
      try {
        return (await pool.query(text, values)).rows;
      } catch (error) {
        if (fieldsOf(error).code !== SERIALIZATION_FAILURE || tries === MAX_TRIES) throw error;
      }
    }
  };
}
