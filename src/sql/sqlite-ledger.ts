import { fieldsOf } from "../base/objects.ts";
import type { Acquisition, Ledger } from "../core/once/ledger.ts";
import { checkFormat, FORMAT } from "./format.ts";
import { checkSpelling, DEFAULT_LEASE_MS, leaseOf, type SqlLedgerOptions } from "./options.ts";
import { createSweeper, SWEEP_ROWS } from "./sweeper.ts";

/** What the ledger needs of a database from `node:sqlite`, `better-sqlite3` or `bun:sqlite`. */
export interface SqliteDatabase {
  /** Compiles one statement. */
  prepare(sql: string): {
    run(...values: (string | number)[]): { changes: number | bigint };
    all(...values: (string | number)[]): unknown[];
  };
  /** Whether a transaction is open on this connection, as `node:sqlite` says it. */
  readonly isTransaction?: boolean;
  /** The same, as `better-sqlite3` and `bun:sqlite` say it. */
  readonly inTransaction?: boolean;
}

/** Milliseconds since 1970. */
const NOW = "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)";
const HELD = "name = ? AND holder = ?";
const ANSWERED = `answer IS NOT NULL AND expires_at >= ${NOW}`;

const LIVE = `SELECT answer FROM chat_kit_ledger WHERE name = ? AND expires_at >= ${NOW}`;
const TAKE = `
  INSERT INTO chat_kit_ledger (name, holder, expires_at) VALUES (?, ?, ${NOW} + ?)
  ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, answer = NULL
  WHERE expires_at < ${NOW}`;
const RENEW = `UPDATE chat_kit_ledger SET expires_at = ${NOW} + ? WHERE ${HELD}`;
const RELEASE = `DELETE FROM chat_kit_ledger WHERE ${HELD}`;
const COMPLETE =
  `UPDATE chat_kit_ledger SET holder = NULL, expires_at = ${NOW} + ?, answer = ? WHERE ${HELD}`;
// A live answer is updated to itself, so that RETURNING shows it.
const REMEMBER = `
  INSERT INTO chat_kit_ledger (name, answer, expires_at) VALUES (?, ?, ${NOW} + ?)
  ON CONFLICT (name) DO UPDATE SET
    holder = NULL,
    answer = CASE WHEN ${ANSWERED} THEN answer ELSE excluded.answer END,
    expires_at = CASE WHEN ${ANSWERED} THEN expires_at ELSE excluded.expires_at END
  RETURNING answer`;
const SWEEP = `
  DELETE FROM chat_kit_ledger
  WHERE rowid IN (SELECT rowid FROM chat_kit_ledger WHERE expires_at < ${NOW} LIMIT ${SWEEP_ROWS})`;

/** A ledger in SQLite, for the processes of one machine. It creates its two tables if they are missing. */
export async function sqliteLedger(db: SqliteDatabase, options: SqlLedgerOptions = {}): Promise<Ledger> {
  if (typeof db?.prepare !== "function") {
    throw new TypeError(
      "Cannot open the ledger: sqliteLedger takes a database, such as `new DatabaseSync(path)`",
    );
  }
  if (fieldsOf(options).schema !== undefined) {
    throw new TypeError(
      "Cannot open the ledger: `schema` is for PostgreSQL; give each product its own SQLite file",
    );
  }
  checkSpelling(options, ["leaseMs"]);
  const leaseMs = leaseOf(options);
  const [live, take, renew, release, complete, remember, removeBatch] = await whenFree(
    db,
    DEFAULT_LEASE_MS,
    () => {
      prepareTables(db);
      return [LIVE, TAKE, RENEW, RELEASE, COMPLETE, REMEMBER, SWEEP].map((sql) => db.prepare(sql));
    },
  );
  const sweep = createSweeper(leaseMs, () => Number(removeBatch.run().changes));

  function acquire(name: string, holder: string): Acquisition {
    // Reading first spares a waiter's polls the file's write lock.
    const [answer] = column(live.all(name));
    if (typeof answer === "string") return { status: "answered", answer };
    if (answer === null || !take.run(name, holder, leaseMs).changes) return { status: "held" };
    sweep();
    return { status: "acquired" };
  }

  const attempt = <T>(work: () => T): Promise<T> => whenFree(db, leaseMs, work);
  return {
    leaseMs,
    acquire: (name, holder) => attempt(() => acquire(name, holder)),
    renew: (name, holder) => attempt(() => renew.run(leaseMs, name, holder).changes > 0),
    release: (name, holder) => attempt(() => void release.run(name, holder)),
    complete: (name, holder, answer, ttlMs) =>
      attempt(() => complete.run(ttlMs, answer, name, holder).changes > 0),
    remember: (name, value, ttlMs) => attempt(() => String(column(remember.all(name, value, ttlMs))[0])),
  };
}

/** Each step can be repeated, and writes only if it must, so processes that start together need no more. */
function prepareTables(db: SqliteDatabase): void {
  const run = (sql: string): unknown => db.prepare(sql).run();
  run("CREATE TABLE IF NOT EXISTS chat_kit_ledger_format (version INTEGER PRIMARY KEY)");
  const version = (): unknown =>
    column(db.prepare("SELECT max(version) FROM chat_kit_ledger_format").all())[0];
  if (version() === null) run(`INSERT OR IGNORE INTO chat_kit_ledger_format VALUES (${FORMAT})`);
  checkFormat(version());
  run(`CREATE TABLE IF NOT EXISTS chat_kit_ledger (
    name TEXT NOT NULL PRIMARY KEY, holder TEXT, expires_at INTEGER NOT NULL, answer TEXT)`);
  run("CREATE INDEX IF NOT EXISTS chat_kit_ledger_expiry ON chat_kit_ledger (expires_at)");
}

/** The first value of each row, whether the database was opened to give objects or arrays. */
function column(rows: unknown[]): unknown[] {
  return rows.map((row) => Object.values(row as object)[0]);
}

/**
 * Runs `work` once the file is free, without blocking the event loop or changing the owner's settings. It
 * also waits out the owner's own transaction, whose rollback would undo a lock that had been granted in it.
 */
async function whenFree<T>(db: SqliteDatabase, timeoutMs: number, work: () => T): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let tries = 0;; tries++) {
    let obstacle: unknown;
    try {
      if (!db.isTransaction && !db.inTransaction) return work();
    } catch (error) {
      // Deno gives SQLITE_BUSY no code of its own.
      if (!/database is locked/.test(String(fieldsOf(error).message))) throw error;
      obstacle = error;
    }
    if (performance.now() >= deadline) {
      const reason = obstacle
        ? "another connection kept the file locked"
        : "its connection stayed in a transaction";
      throw new Error(`Cannot use the ledger: ${reason} for ${timeoutMs} ms`, { cause: obstacle });
    }
    await new Promise((resolve) => setTimeout(resolve, 2 ** Math.min(tries, 3) * (1 + Math.random())));
  }
}
