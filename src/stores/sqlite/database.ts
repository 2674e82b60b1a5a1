import { fieldsOf } from "../../base/objects.ts";
import { sleep } from "../../base/timers.ts";
import { EndedEarlyError } from "../../core/storage/transaction.ts";

/** What the kit needs of a database from `node:sqlite`, `better-sqlite3` or `bun:sqlite`. */
export interface SqliteDatabase {
  /** Compiles one statement. */
  prepare(sql: string): {
    run(...values: (string | number)[]): { changes: number | bigint };
    all(...values: (string | number)[]): unknown[];
  };
  /** Whether a transaction is open on this connection, in `node:sqlite`. */
  readonly isTransaction?: boolean;
  /** Whether a transaction is open on this connection, in `better-sqlite3` and `bun:sqlite`. */
  readonly inTransaction?: boolean;
}

/** Milliseconds since 1970, in SQL. */
export const NOW = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)";

/** Whether a value is a SQLite database. */
export function isSqlite(value: unknown): value is SqliteDatabase {
  return typeof fieldsOf(value).prepare === "function";
}

/** Whether a transaction is open on a connection. */
export function isInTransaction(db: SqliteDatabase): boolean {
  return !!(db.isTransaction || db.inTransaction);
}

/** Throws if the transaction has ended, as it does after some errors. Later writes would be committed at once. */
export function checkStillInTransaction(db: SqliteDatabase): void {
  if ((db.isTransaction ?? db.inTransaction) === false) throw new EndedEarlyError();
}

/** Makes a function that first checks that the connection's transaction is still open. */
export function inTransactionOf<Argument, Result>(
  db: SqliteDatabase,
  work: (argument: Argument) => Result,
): (argument: Argument) => Result {
  return (argument) => {
    checkStillInTransaction(db);
    return work(argument);
  };
}

/** The values of each row, whether the database was opened to give objects or arrays. */
export function valuesOf(rows: unknown[]): unknown[][] {
  return rows.map((row) => Object.values(row as object));
}

/** The first value of each row. */
export function column(rows: unknown[]): unknown[] {
  return valuesOf(rows).map(([first]) => first);
}

const files = new WeakMap<SqliteDatabase, string>();

/** What a connection is to: the path of its file, or for a database in memory the connection itself. */
function databaseOf(db: SqliteDatabase): string | SqliteDatabase {
  if (!files.has(db)) files.set(db, String(valuesOf(db.prepare("PRAGMA database_list").all())[0][2]));
  return files.get(db) || db;
}

/**
 * Makes a store's `within`. A store joins a transaction on any connection to its own database, since it could not write
 * to that database in another way while the transaction is open. `join` is called once for each connection.
 */
export function joinerOf<Joined>(
  db: SqliteDatabase,
  join: (connection: SqliteDatabase) => Joined,
): (connection: unknown) => Joined | undefined {
  const joined = new WeakMap<SqliteDatabase, Joined>();
  return (connection) => {
    if (!isSqlite(connection) || databaseOf(connection) !== databaseOf(db)) return undefined;
    if (!joined.has(connection)) joined.set(connection, join(connection));
    return joined.get(connection);
  };
}

/** For each database in which a write of this process has its transaction, the work that waits for it. */
const writing = new Map<string | SqliteDatabase, Set<() => void>>();

/**
 * Runs `work` once the file is free, without blocking the event loop or changing the connection's settings. It also
 * waits for a transaction of this process, unless `isPartOfTransaction`. On this connection a rollback would undo the
 * work, and on another SQLite's busy timeout would block the very event loop that must end the transaction.
 */
export async function whenFree<T>(
  db: SqliteDatabase,
  timeoutMs: number,
  work: () => T,
  isPartOfTransaction = false,
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let tries = 0;; tries++) {
    let obstacle: unknown;
    try {
      if (isPartOfTransaction || !isInTransaction(db) && !writing.has(databaseOf(db))) return work();
    } catch (error) {
      // Deno gives SQLITE_BUSY no code of its own.
      if (!/database is locked/.test(String(fieldsOf(error).message))) throw error;
      obstacle = error;
    }
    if (performance.now() >= deadline) {
      const reason = obstacle
        ? "another connection kept the file locked"
        : "its connection stayed in a transaction";
      throw new Error(`Cannot use the database: ${reason} for ${timeoutMs} ms`, { cause: obstacle });
    }
    const asleep = writing.get(databaseOf(db));
    let wake = (): void => {};
    await sleep(2 ** Math.min(tries, 3) * (1 + Math.random()), undefined, (end) => asleep?.add(wake = end));
    asleep?.delete(wake);
  }
}

/** Notes that a write's transaction has begun. Call the function that it returns when the transaction has ended. */
export function noteTransaction(db: SqliteDatabase): () => Promise<void> {
  const asleep = new Set<() => void>();
  writing.set(databaseOf(db), asleep);
  return async () => {
    writing.delete(databaseOf(db));
    if (!asleep.size) return;
    // The polls of the work that waits would miss the gap between two transactions.
    for (const wake of asleep) wake();
    await sleep(0);
  };
}
