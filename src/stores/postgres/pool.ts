import { fieldsOf } from "../../base/objects.ts";

/** What a store needs of a `pg` Pool. */
export interface PostgresPool {
  /** Runs SQL on any free connection, outside any transaction. */
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
  /** Listens for the errors of idle connections. */
  on?(event: "error", listener: () => void): unknown;
  /** Counts the existing listeners. */
  listenerCount?(event: "error"): number;
}

/** Runs SQL, and returns its rows. */
export type Query = (text: string, values?: unknown[]) => Promise<Record<string, unknown>[]>;

const SERIALIZATION_FAILURE = "40001";
const MAX_TRIES = 10;

/** Makes the function through which a store uses a pool. */
export function queryOn(pool: PostgresPool): Query {
  // pg drops an idle connection that fails and emits the error, which ends the process if nobody listens.
  if (pool.listenerCount?.("error") === 0) pool.on?.("error", () => {});

  // Where the default isolation is above READ COMMITTED, the loser of a race is rolled back and must try again.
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
