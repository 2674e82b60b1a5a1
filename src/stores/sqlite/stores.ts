import type { Awaitable } from "../../base/awaitable.ts";
import { pick } from "../../base/objects.ts";
import type { HistoryOptions, HistoryStore } from "../../core/storage/history-store.ts";
import type { Ledger } from "../../core/storage/ledger.ts";
import type { Scheduler } from "../../core/storage/scheduler.ts";
import type { InsideTransaction, Transaction, TransactionCall } from "../../core/storage/transaction.ts";
import type { SqlLedgerOptions } from "../options.ts";
import { mustAwait } from "../must-await.ts";
import type { SqliteDatabase } from "./database.ts";
import { sqliteHistory } from "./history.ts";
import { sqliteLedger } from "./ledger.ts";
import { sqliteScheduler } from "./scheduler.ts";
import { checkSqliteArguments } from "./tables.ts";
import { sqliteTransaction } from "./transaction.ts";

/** A `Transaction` that fits any kit, since it passes the kit's `ctx` on unchanged. */
export interface AnyCtxTransaction extends Pick<Transaction, "outside"> {
  /** Runs one attempt at a write. */
  <Ctx>(
    run: (inside: InsideTransaction<Ctx>) => Promise<unknown>,
    call: TransactionCall<Ctx>,
  ): Awaitable<unknown>;
}

/** The options of `createKit` that `sqliteStores` returns. */
export interface SqliteStores {
  /** Holds the locks and the idempotency keys. */
  ledger: Ledger;
  /** Commits a write together with its key, its history and its timers. */
  transaction: AnyCtxTransaction;
  /** Holds the history entries. */
  history: HistoryStore;
  /** Holds the timers. */
  scheduler: Scheduler;
}

/**
 * Opens all of a kit's stores in SQLite, for the processes of one machine. It creates their tables if they are missing.
 *
 * @example
 * ```ts
 * import { DatabaseSync } from "node:sqlite";
 * import { createKit } from "@afford/chat-kit";
 * import { sqliteStores } from "@afford/chat-kit/sql";
 *
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const db = new DatabaseSync("shop.db");
 * const kit = createKit({
 *   ctx: { db },
 *   principal: (auth) => userOf(auth?.token),
 *   ...await sqliteStores(db),
 * });
 * ```
 */
export function sqliteStores(
  db: SqliteDatabase,
  options: SqlLedgerOptions & HistoryOptions = {},
): Promise<SqliteStores> {
  return mustAwait(openStores(db, options));
}

async function openStores(
  db: SqliteDatabase,
  options: SqlLedgerOptions & HistoryOptions,
): Promise<SqliteStores> {
  checkSqliteArguments({ name: "stores" }, db, options, ["leaseMs", "keepDays"]);
  return {
    ledger: await sqliteLedger(db, pick(options, ["leaseMs"])),
    // A call can't return a generic function, and this one never looks at the `ctx`.
    transaction: sqliteTransaction(db) as AnyCtxTransaction,
    history: await sqliteHistory(db, pick(options, ["keepDays"])),
    scheduler: await sqliteScheduler(db, pick(options, ["leaseMs"])),
  };
}
