/**
 * Ledgers in your own database, so that several processes share their locks and idempotency keys.
 *
 * @module
 */

export type { PostgresLedgerOptions, SqlLedgerOptions } from "./options.ts";
export { postgresLedger, type PostgresPool } from "./postgres-ledger.ts";
export { type SqliteDatabase, sqliteLedger } from "./sqlite-ledger.ts";
