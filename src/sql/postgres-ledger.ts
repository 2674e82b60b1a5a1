import type { Acquisition, Ledger } from "../core/once/ledger.ts";
import { leaseOf, type SqlLedgerOptions } from "./options.ts";
import { prepareTables, type Query } from "./postgres-tables.ts";
import { createSweeper, SWEEP_ROWS } from "./sweeper.ts";

/** What the ledger needs of a `pg` Pool. */
export interface PostgresPool {
  /** Runs SQL on any free connection, outside any transaction. */
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
  /** Listens for the errors of idle connections. */
  on?(event: "error", listener: () => void): unknown;
  /** Counts those who listen already. */
  listenerCount?(event: "error"): number;
}

const EXPIRY = "now() + $3::float8 * interval '1 millisecond'";
const HELD = "name = $1 AND holder = $2";

// `live` spares a waiter's polls any write. The conflict clause decides races, since it sees the newest row.
const ACQUIRE = `
  WITH live AS (SELECT answer FROM chat_kit_ledger WHERE name = $1 AND expires_at >= now()),
  taken AS (
    INSERT INTO chat_kit_ledger AS entry (name, holder, expires_at)
    SELECT $1, $2, ${EXPIRY} WHERE NOT EXISTS (SELECT FROM live)
    ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, answer = NULL
    WHERE entry.expires_at < now()
    RETURNING name
  )
  SELECT (SELECT name FROM taken) AS taken, (SELECT answer FROM live) AS answer`;
const RENEW = `UPDATE chat_kit_ledger SET expires_at = ${EXPIRY} WHERE ${HELD} RETURNING name`;
const RELEASE = `DELETE FROM chat_kit_ledger WHERE ${HELD}`;
const COMPLETE =
  `UPDATE chat_kit_ledger SET holder = NULL, expires_at = ${EXPIRY}, answer = $4 WHERE ${HELD} RETURNING name`;
// FOR UPDATE tests the expiry again on a row that was taken meanwhile.
const SWEEP = `
  DELETE FROM chat_kit_ledger WHERE name = ANY (ARRAY(
    SELECT name FROM chat_kit_ledger WHERE expires_at < now()
    ORDER BY expires_at LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
  )) RETURNING 1`;

const SERIALIZATION_FAILURE = "40001";
const MAX_TRIES = 10;

/** A ledger in PostgreSQL, for any number of machines. It creates its two tables if they are missing. */
export async function postgresLedger(pool: PostgresPool, options: SqlLedgerOptions = {}): Promise<Ledger> {
  if (typeof pool?.query !== "function") {
    throw new TypeError("Cannot open the ledger: postgresLedger takes a pool, such as `new pg.Pool()`");
  }
  const leaseMs = leaseOf(options);
  // pg drops an idle connection that fails and emits the error, which ends the process if nobody listens.
  if (pool.listenerCount?.("error") === 0) pool.on?.("error", () => {});

  const query = queryOn(pool);
  await prepareTables(query);
  const sweep = createSweeper(leaseMs, async () => (await query(SWEEP)).length);

  return {
    leaseMs,
    async acquire(name, holder): Promise<Acquisition> {
      const [{ taken, answer }] = await query(ACQUIRE, [name, holder, leaseMs]);
      if (!taken) return typeof answer === "string" ? { status: "answered", answer } : { status: "held" };
      sweep();
      return { status: "acquired" };
    },
    renew: async (name, holder) => (await query(RENEW, [name, holder, leaseMs])).length > 0,
    release: async (name, holder) => void await query(RELEASE, [name, holder]),
    complete: async (name, holder, answer, ttlMs) =>
      (await query(COMPLETE, [name, holder, ttlMs, answer])).length > 0,
  };
}

/** Where the default isolation is above READ COMMITTED, the loser of a race is undone and must ask again. */
function queryOn(pool: PostgresPool): Query {
  return async (text, values) => {
    for (let tries = 1;; tries++) {
      try {
        return (await pool.query(text, values)).rows;
      } catch (error) {
        if (Object(error).code !== SERIALIZATION_FAILURE || tries === MAX_TRIES) throw error;
      }
    }
  };
}
