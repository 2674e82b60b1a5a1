import { fieldsOf } from "../base/objects.ts";
import { type PostgresConnection, rethrowInTransaction } from "./postgres-joined.ts";
import type { Query } from "./postgres-tables.ts";

/** What a store needs of a `pg` Pool. */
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

/** Makes the function through which a store uses a pool. */
export function queryOn(pool: PostgresPool): Query {
  // pg drops an idle connection that fails and emits the error, which ends the process if nobody listens.
  if (pool.listenerCount?.("error") === 0) pool.on?.("error", () => {});

  // Where the default isolation is above READ COMMITTED, the loser of a race is undone and must ask again.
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

/** The same for a connection that is in a write's transaction, where a failed statement can't be tried again. */
export function queryWithin(connection: PostgresConnection): Query {
  return async (text, values) => (await connection.query(text, values).catch(rethrowInTransaction)).rows;
}
