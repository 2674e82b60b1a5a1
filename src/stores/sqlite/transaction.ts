import { fieldsOf } from "../../base/objects.ts";
import { rolledBack, type Transaction } from "../../core/storage/transaction.ts";
import { Semaphore } from "../semaphore.ts";
import {
  checkStillInTransaction,
  isInTransaction,
  isSqlite,
  noteTransaction,
  type SqliteDatabase,
  whenFree,
} from "./database.ts";

/** How long a call waits for a connection or a file that makes no progress. */
const WAIT_MS = 10_000;

/** A transaction takes every permit, and any other hook takes one, so the semaphore is a readers-writer lock. */
const ALL_PERMITS = 2 ** 30;

// Two kits may share one connection.
const semaphores = new WeakMap<SqliteDatabase, Semaphore>();

/**
 * Makes the `transaction` option for a kit whose data is on one SQLite connection. Writes run one at a time. No other
 * call's hooks run while a transaction is open, so nothing reads uncommitted rows.
 *
 * @example
 * ```ts
 * import { DatabaseSync } from "node:sqlite";
 * import { createKit } from "@afford/chat-kit";
 * import { sqliteLedger, sqliteTransaction } from "@afford/chat-kit/sql";
 *
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const db = new DatabaseSync("shop.db");
 * const kit = createKit({
 *   ctx: { db },
 *   principal: (auth) => userOf(auth?.token),
 *   ledger: await sqliteLedger(db),
 *   transaction: sqliteTransaction(db),
 * });
 * ```
 */
export function sqliteTransaction<Ctx>(db: SqliteDatabase): Transaction<Ctx> {
  if (!isSqlite(db)) {
    throw new TypeError(
      "Cannot use sqliteTransaction: it takes a database, such as `new DatabaseSync(path)`",
    );
  }
  const semaphore = semaphores.get(db) ?? new Semaphore(ALL_PERMITS, WAIT_MS);
  semaphores.set(db, semaphore);
  // IMMEDIATE takes the write lock at once. Taken later, it would fail if another process had written meanwhile.
  const [begin, commit, rollback] = ["BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"].map((sql) => db.prepare(sql));

  const transact: Transaction<Ctx> = async (run, { ctx }) => {
    const noteEnd = await whenFree(db, WAIT_MS, () => {
      begin.run();
      return noteTransaction(db);
    });
    try {
      await run({ ctx, connection: db });
      checkStillInTransaction(db);
      await whenFree(db, WAIT_MS, () => commit.run(), true).catch((cause) => {
        throw rolledBack(String(fieldsOf(cause).message), cause);
      });
    } finally {
      try {
        // Some errors end the transaction by themselves.
        if (isInTransaction(db)) rollback.run();
      } finally {
        await noteEnd();
      }
    }
  };
  const transaction: Transaction<Ctx> = (run, call) => semaphore.run(ALL_PERMITS, () => transact(run, call));
  transaction.outside = (hook, mustRun) => semaphore.run(1, hook, mustRun);
  return transaction;
}
