import { fieldsOf } from "../../base/objects.ts";
import { EndedEarlyError, sqlStateOf, swallowedError } from "../../core/storage/transaction.ts";
import type { Query } from "./pool.ts";

/** What the kit needs of a `pg` client that is in a transaction. */
export interface PostgresConnection {
  /** Runs SQL on this connection. */
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[]; command?: string }>;
  /** Returns "I" if no transaction is open. `pg` has this from version 8.21. */
  getTransactionStatus?(): string | null;
  /** Listens for the loss of the connection. */
  on?(event: "error", listener: (error: unknown) => void): unknown;
  /** Stops listening. */
  off?(event: "error", listener: (error: unknown) => void): unknown;
}

/** The SQLSTATE for a transaction that has had an error. A rollback to a savepoint may still recover it. */
export const IN_FAILED_TRANSACTION = "25P02";

/** Whether a value is a PostgreSQL connection. */
export function isPostgres(value: unknown): value is PostgresConnection {
  // bun:sqlite has a `query` too.
  return typeof fieldsOf(value).query === "function" && !("prepare" in fieldsOf(value));
}

/** Throws if `execute` has committed or rolled back the transaction. Later writes would be committed at once. */
export function checkStillInTransaction(connection: PostgresConnection, options?: ErrorOptions): void {
  if (connection.getTransactionStatus?.() === "I") throw new EndedEarlyError(options);
}

/** Throws a statement's error, with the real cause where `execute` has swallowed an earlier one. */
function rethrowInTransaction(error: unknown): never {
  throw sqlStateOf(error) === IN_FAILED_TRANSACTION ? swallowedError(error) : error;
}

/** Makes the function through which a store uses a write's transaction, where a failed statement can't be retried. */
export function queryWithin(connection: PostgresConnection): Query {
  return async (text, values) => {
    checkStillInTransaction(connection);
    return (await connection.query(text, values).catch(rethrowInTransaction)).rows;
  };
}
