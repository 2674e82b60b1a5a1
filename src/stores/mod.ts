/**
 * Locks, keys, history and timers in your own database, where they commit with your rows and all of your processes
 * share them. Start with {@linkcode postgresStores} or {@linkcode sqliteStores}.
 *
 * @module
 */

export type { SqlLedgerOptions } from "./options.ts";
export { type PgBossInstance, pgBossScheduler } from "./postgres/pg-boss-scheduler.ts";
export { postgresHistory } from "./postgres/history.ts";
export { postgresLedger } from "./postgres/ledger.ts";
export type { PostgresPool } from "./postgres/pool.ts";
export { postgresTransaction, type PostgresTransactionOptions } from "./postgres/transaction.ts";
export type { SqliteDatabase } from "./sqlite/database.ts";
export { sqliteHistory } from "./sqlite/history.ts";
export { sqliteLedger } from "./sqlite/ledger.ts";
export { sqliteScheduler } from "./sqlite/scheduler.ts";
export { sqliteTransaction } from "./sqlite/transaction.ts";
export { postgresStores } from "./postgres/stores.ts";
export { sqliteStores } from "./sqlite/stores.ts";
