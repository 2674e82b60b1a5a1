import type {
  Acquisition,
  Counter,
  JoinedAcquisition,
  JoinedLedger,
  Ledger,
} from "../../core/storage/ledger.ts";
import { LEDGER } from "../format.ts";
import { DEFAULT_LEASE_MS, leaseOf, type SqlLedgerOptions } from "../options.ts";
import { checkStillInTransaction, column, joinerOf, NOW, type SqliteDatabase, whenFree } from "./database.ts";
import { checkSqliteArguments, prepareSqliteTables } from "./tables.ts";
import { createSweeper, HOLD_GRACE_MS, SWEEP_ROWS } from "../sweeper.ts";

const TABLES = [
  `CREATE TABLE IF NOT EXISTS chat_kit_ledger (
    name TEXT NOT NULL PRIMARY KEY, holder TEXT, expires_at INTEGER NOT NULL, answer TEXT)`,
  "CREATE INDEX IF NOT EXISTS chat_kit_ledger_expiry ON chat_kit_ledger (expires_at)",
  "CREATE TABLE IF NOT EXISTS chat_kit_counters (name TEXT NOT NULL PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID",
];

const HELD = "name = ? AND holder = ?";

const LIVE = `SELECT answer FROM chat_kit_ledger WHERE name = ? AND expires_at >= ${NOW}`;
const TAKE = `
  INSERT INTO chat_kit_ledger (name, holder, expires_at) VALUES (?, ?, ${NOW} + ?)
  ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, answer = NULL
  WHERE expires_at < ${NOW}`;
const RENEW = `UPDATE chat_kit_ledger SET expires_at = ${NOW} + ? WHERE ${HELD}`;
const RELEASE = `DELETE FROM chat_kit_ledger WHERE ${HELD}`;
const COMPLETE =
  `UPDATE chat_kit_ledger SET holder = NULL, expires_at = ${NOW} + ?, answer = ? WHERE ${HELD}`;
const READ_COUNTER = "SELECT value FROM chat_kit_counters WHERE name = ?";
const RAISE_COUNTER = `
  INSERT INTO chat_kit_counters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = max(value, excluded.value)`;
const EVICT = "DELETE FROM chat_kit_ledger WHERE name = ?";
const ANSWER = `INSERT OR REPLACE INTO chat_kit_ledger (name, answer, expires_at) VALUES (?, ?, ${NOW} + ?)`;
const SWEEP = `
  DELETE FROM chat_kit_ledger
  WHERE rowid IN (
    SELECT rowid FROM chat_kit_ledger
    WHERE expires_at < ${NOW} AND (holder IS NULL OR expires_at < ${NOW} - ${HOLD_GRACE_MS}) LIMIT ${SWEEP_ROWS}
  )`;

/**
 * Opens a ledger in SQLite, for the processes of one machine. It creates its three tables if they are missing.
 *
 * @example
 * ```ts
 * import { DatabaseSync } from "node:sqlite";
 * import { createKit } from "@afford/chat-kit";
 * import { sqliteLedger } from "@afford/chat-kit/sql";
 *
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const db = new DatabaseSync("shop.db");
 * const kit = createKit({
 *   ctx: { db },
 *   principal: (auth) => userOf(auth?.token),
 *   ledger: await sqliteLedger(db),
 * });
 * ```
 */
export async function sqliteLedger(db: SqliteDatabase, options: SqlLedgerOptions = {}): Promise<Ledger> {
  checkSqliteArguments(LEDGER, db, options, ["leaseMs"]);
  const leaseMs = leaseOf(options, LEDGER);
  const [live, take, renew, release, complete, removeBatch] = await whenFree(
    db,
    DEFAULT_LEASE_MS,
    () => {
      prepareSqliteTables(db, LEDGER, TABLES);
      return [LIVE, TAKE, RENEW, RELEASE, COMPLETE, SWEEP].map((sql) => db.prepare(sql));
    },
  );
  const attempt = <T>(work: () => T): Promise<T> => whenFree(db, leaseMs, work);
  const counters = await attempt(() => countersOn(db));
  const sweep = createSweeper(leaseMs, () => attempt(() => Number(removeBatch.run().changes)));

  function acquire(name: string, holder: string): Acquisition {
    // This reads first, so that polling a held entry does not take the file's write lock.
    const found = acquisitionOf(live.all(name));
    if (found.status !== "acquired") return found;
    if (!take.run(name, holder, leaseMs).changes) return { status: "held" };
    sweep();
    return { status: "acquired" };
  }

  return {
    leaseMs,
    within: joinerOf(db, (connection) => joinSqlite(connection, sweep)),
    acquire: (name, holder) => attempt(() => acquire(name, holder)),
    renew: (name, holder) => attempt(() => renew.run(leaseMs, name, holder).changes > 0),
    release: (name, holder) => attempt(() => void release.run(name, holder)),
    complete: (name, holder, answer, ttlMs) =>
      attempt(() => complete.run(ttlMs, answer, name, holder).changes > 0),
    readCounters: (names) => attempt(() => counters.read(names)),
    raiseCounters: (raised) => attempt(() => counters.raise(raised)),
  };
}

/** What becomes of a request for an entry, given its live row if it has one. */
function acquisitionOf(rows: unknown[]): Acquisition {
  const [answer] = column(rows);
  if (typeof answer === "string") return { status: "answered", answer };
  return { status: answer === null ? "held" : "acquired" };
}

function countersOn(
  db: SqliteDatabase,
): { read(names: string[]): number[]; raise(counters: Counter[]): void } {
  const [read, raise] = [READ_COUNTER, RAISE_COUNTER].map((sql) => db.prepare(sql));
  return {
    read: (names) => names.map((name) => Number(column(read.all(name))[0] ?? 0)),
    raise: (counters) => counters.forEach(({ name, value }) => raise.run(name, value)),
  };
}

/** The ledger inside a transaction. The transaction has the file's write lock, so nobody else can take an entry. */
function joinSqlite(db: SqliteDatabase, sweep: () => void): JoinedLedger {
  const [live, evict, answer, savepoint, undo, commit, begin] = [
    LIVE,
    EVICT,
    ANSWER,
    "SAVEPOINT chat_kit",
    "ROLLBACK TO chat_kit",
    "COMMIT",
    "BEGIN",
  ].map((sql) => db.prepare(sql));
  const { read, raise } = countersOn(db);
  // A connection has one transaction at a time.
  let heldKey: string | undefined;
  return {
    acquire({ key, locks, counters }): JoinedAcquisition {
      checkStillInTransaction(db);
      for (const name of key ? [key.name, ...locks] : locks) {
        const found = acquisitionOf(live.all(name));
        if (found.status !== "acquired") return found.status === "held" ? { status: "held", name } : found;
      }
      // The holder of an expired lease must not be able to renew it.
      for (const name of locks) evict.run(name);
      if (key) answer.run(key.name, key.answer, key.ttlMs);
      heldKey = key?.name;
      savepoint.run();
      return { status: "acquired", counters: read(counters) };
    },
    readCounters: read,
    finish(key, counters): void {
      checkStillInTransaction(db);
      raise(counters);
      if (!key) return;
      answer.run(key.name, key.answer, key.ttlMs);
      sweep();
    },
    async commitOnly(counters): Promise<void> {
      undo.run();
      if (heldKey) evict.run(heldKey);
      raise(counters);
      await whenFree(db, DEFAULT_LEASE_MS, () => commit.run(), true);
      begin.run();
    },
  };
}
