import type { Scheduler, StoredTimer } from "../../core/storage/scheduler.ts";
import { SCHEDULER } from "../format.ts";
import { DEFAULT_LEASE_MS, leaseOf } from "../options.ts";
import {
  column,
  inTransactionOf,
  joinerOf,
  NOW,
  type SqliteDatabase,
  valuesOf,
  whenFree,
} from "./database.ts";
import { checkSqliteArguments, prepareSqliteTables } from "./tables.ts";
import { createSweeper, SWEEP_ROWS } from "../sweeper.ts";

/** The settings of a SQLite scheduler. */
export interface SqliteSchedulerOptions {
  /** How long a dead worker keeps its timers, in milliseconds. The default is 10,000. */
  leaseMs?: number;
}

// A note's value is kept as a JSON string, which escapes what a text column can't hold.
const TABLES = [
  `CREATE TABLE IF NOT EXISTS chat_kit_timers (
    id TEXT NOT NULL PRIMARY KEY, at INTEGER NOT NULL, data TEXT NOT NULL, taken_until INTEGER)`,
  "CREATE INDEX IF NOT EXISTS chat_kit_timers_due ON chat_kit_timers (at)",
  `CREATE TABLE IF NOT EXISTS chat_kit_timer_notes (
    name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL, keep_until INTEGER)`,
  "CREATE INDEX IF NOT EXISTS chat_kit_timer_notes_expiry ON chat_kit_timer_notes (keep_until)",
];

const ADD = `
  INSERT OR IGNORE INTO chat_kit_timers (id, at, data)
  SELECT json_extract(value, '$.id'), json_extract(value, '$.at'), json_extract(value, '$.data') FROM json_each(?)`;
const DUE = `
  SELECT id FROM chat_kit_timers WHERE at <= ? AND (taken_until IS NULL OR taken_until < ${NOW})
  ORDER BY at LIMIT ?`;
const TAKE =
  `UPDATE chat_kit_timers SET taken_until = ${NOW} + ? WHERE id IN (${DUE}) RETURNING id, at, data`;
const RENEW = `
  UPDATE chat_kit_timers SET taken_until = ${NOW} + ?
  WHERE id IN (SELECT value FROM json_each(?)) AND taken_until IS NOT NULL`;
const FINISH = "DELETE FROM chat_kit_timers WHERE id = ? AND taken_until IS NOT NULL";

const READ_NOTE = "SELECT value FROM chat_kit_timer_notes WHERE name = ?";
const WRITE_NOTE = "INSERT OR REPLACE INTO chat_kit_timer_notes VALUES (?, ?, nullif(?, 'never'))";
const DELETE_NOTE = "DELETE FROM chat_kit_timer_notes WHERE name = ?";
const SWEEP = `
  DELETE FROM chat_kit_timer_notes
  WHERE rowid IN (SELECT rowid FROM chat_kit_timer_notes WHERE keep_until < ${NOW} LIMIT ${SWEEP_ROWS})`;

/**
 * Opens a scheduler in SQLite, for the processes of one machine. It creates its three tables if they are missing.
 *
 * @example
 * ```ts
 * import { DatabaseSync } from "node:sqlite";
 * import { createKit } from "@afford/chat-kit";
 * import { sqliteLedger, sqliteScheduler } from "@afford/chat-kit/sql";
 *
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const db = new DatabaseSync("shop.db");
 * const kit = createKit({
 *   ctx: { db },
 *   principal: (auth) => userOf(auth?.token),
 *   system: () => "system",
 *   ledger: await sqliteLedger(db),
 *   scheduler: await sqliteScheduler(db),
 * });
 * ```
 */
export async function sqliteScheduler(
  db: SqliteDatabase,
  options: SqliteSchedulerOptions = {},
): Promise<Scheduler> {
  checkSqliteArguments(SCHEDULER, db, options, ["leaseMs"]);
  const leaseMs = leaseOf(options, SCHEDULER);
  const attempt = <T>(work: () => T): Promise<T> => whenFree(db, DEFAULT_LEASE_MS, work);
  const [due, take, renew, finish, removeBatch] = await attempt(() => {
    prepareSqliteTables(db, SCHEDULER, TABLES);
    return [DUE, TAKE, RENEW, FINISH, SWEEP].map((sql) => db.prepare(sql));
  });
  const sweep = createSweeper(leaseMs, () => attempt(() => Number(removeBatch.run().changes)));

  const own = await attempt(() => savingOn(db, sweep));

  function takeDue(limit: number, now: number): StoredTimer[] {
    // This reads first, so that an idle worker's polls do not take the file's write lock.
    if (!due.all(now, 1).length) return [];
    return valuesOf(take.all(leaseMs, now, limit))
      .map(([id, at, data]) => ({ id: String(id), at: Number(at), data: String(data) }))
      .sort((a, b) => a.at - b.at);
  }

  return {
    leaseMs,
    save: (changes) => attempt(() => own.save(changes)),
    within: joinerOf(db, (connection) => {
      const { save, note } = savingOn(connection, sweep);
      return { save: inTransactionOf(connection, save), note };
    }),
    note: (name) => attempt(() => own.note(name)),
    take: (limit, now) => attempt(() => takeDue(limit, now)),
    renew: (ids) => attempt(() => void renew.run(leaseMs, JSON.stringify(ids))),
    finish: (id) => attempt(() => void finish.run(id)),
  };
}

/** The methods that a write uses, on one connection. */
function savingOn(
  db: SqliteDatabase,
  sweep: () => void,
): { save(changes: Parameters<Scheduler["save"]>[0]): void; note(name: string): string | undefined } {
  const [add, readNote, writeNote, deleteNote] = [ADD, READ_NOTE, WRITE_NOTE, DELETE_NOTE].map((sql) =>
    db.prepare(sql)
  );
  return {
    // Every step is idempotent, so `save` can run again if the file is locked halfway through.
    save({ timers, notes }): void {
      for (const { name, value, keepUntil = "never" } of notes) {
        if (value === null) deleteNote.run(name);
        else writeNote.run(name, JSON.stringify(value), keepUntil);
      }
      if (timers.length) add.run(JSON.stringify(timers));
      if (notes.length) sweep();
    },
    note(name): string | undefined {
      const [value] = column(readNote.all(name));
      return typeof value === "string" ? JSON.parse(value) : undefined;
    },
  };
}
