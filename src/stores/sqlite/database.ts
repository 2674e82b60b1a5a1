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

/** The values of each row, whether the database was opened to give objects or arrays. */
export function valuesOf(rows: unknown[]): unknown[][] {
  return rows.map((row) => Object.values(row as object));
}

/** The first value of each row. */
export function column(rows: unknown[]): unknown[] {
  return valuesOf(rows).map(([first]) => first);
}

const sleepers = new WeakMap<SqliteDatabase, Set<() => void>>();

/**
 * Runs `work` once the file is free, without blocking the event loop or changing the connection's settings. It also
 * waits for the connection's own transaction, whose rollback would undo the work, unless `isPartOfTransaction`.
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
      if (isPartOfTransaction || !isInTransaction(db)) return work();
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
    const asleep = sleepers.get(db) ?? new Set();
    sleepers.set(db, asleep);
    let wake = (): void => {};
    await sleep(2 ** Math.min(tries, 3) * (1 + Math.random()), undefined, (end) => asleep.add(wake = end));
    asleep.delete(wake);
  }
}

/** Wakes the work that waits in `whenFree`. Its polls alone would miss the gap between two transactions. */
export async function runWaitingWork(db: SqliteDatabase): Promise<void> {
  const asleep = sleepers.get(db);
  if (!asleep?.size) return;
  for (const wake of asleep) wake();
  await sleep(0);
}
