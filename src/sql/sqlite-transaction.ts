import { fieldsOf } from "../base/objects.ts";
import { rolledBack, type Transaction } from "../core/contract/transaction.ts";
import { Gate } from "./gate.ts";
import {
  isInTransaction,
  isSqlite,
  runWaitingWork,
  type SqliteDatabase,
  whenFree,
} from "./sqlite-database.ts";

/** How long a call waits for a connection or a file that makes no progress. */
const WAIT_MS = 10_000;

/** A transaction takes every place at the gate, and any other hook takes one. */
const ALL_PLACES = 2 ** 30;

// Two kits may share one connection.
const gates = new WeakMap<SqliteDatabase, Gate>();

/**
 * The `transaction` of a kit whose data is on one SQLite connection. Writes take turns, and no other call's hooks
 * run while one is open, so nothing reads uncommitted rows.
 */
export function sqliteTransaction<Ctx>(db: SqliteDatabase): Transaction<Ctx> {
  if (!isSqlite(db)) {
    throw new TypeError(
      "Cannot use sqliteTransaction: it takes a database, such as `new DatabaseSync(path)`",
    );
  }
  const gate = gates.get(db) ?? new Gate(ALL_PLACES, WAIT_MS);
  gates.set(db, gate);
  // IMMEDIATE takes the write lock at once. Taken later, it would fail if another process had written meanwhile.
  const [begin, commit, rollback] = ["BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"].map((sql) => db.prepare(sql));

  const transact: Transaction<Ctx> = async (run, { ctx }) => {
    await whenFree(db, WAIT_MS, () => begin.run());
    try {
      await run({ ctx, connection: db });
      await whenFree(db, WAIT_MS, () => commit.run(), true).catch((cause) => {
        throw rolledBack(String(fieldsOf(cause).message), cause);
      });
    } finally {
      // Some errors end the transaction by themselves.
      if (isInTransaction(db)) rollback.run();
      await runWaitingWork(db);
    }
  };
  const transaction: Transaction<Ctx> = (run, call) => gate.run(ALL_PLACES, () => transact(run, call));
  transaction.outside = (hook, mustRun) => gate.run(1, hook, mustRun);
  return transaction;
}
