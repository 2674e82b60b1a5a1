/**
 * Ledgers and transactions in your own database. Processes share their locks and idempotency keys there.
 *
 * @module
 */

export type { PostgresLedgerOptions, SqlLedgerOptions } from "./options.ts";
export { postgresLedger, type PostgresPool } from "./postgres-ledger.ts";
export { postgresTransaction, type PostgresTransactionOptions } from "./postgres-transaction.ts";
export type { SqliteDatabase } from "./sqlite-database.ts";
export { sqliteLedger } from "./sqlite-ledger.ts";
export { sqliteTransaction } from "./sqlite-transaction.ts";
