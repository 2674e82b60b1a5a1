import type {
  RowChange,
  Scheduler,
  SchedulerWrites,
  TakenWakeUp,
  WakeUp,
} from "../../core/storage/scheduler.ts";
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

// A row's value is kept as a JSON string, which escapes what a text column can't hold.
const TABLES = [
  `CREATE TABLE IF NOT EXISTS chat_kit_timers (
    id TEXT NOT NULL PRIMARY KEY, at INTEGER NOT NULL, data TEXT NOT NULL, taken_until INTEGER)`,
  "CREATE INDEX IF NOT EXISTS chat_kit_timers_due ON chat_kit_timers (at)",
  `CREATE TABLE IF NOT EXISTS chat_kit_timer_notes (
    name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL, keep_until INTEGER)`,
  "CREATE INDEX IF NOT EXISTS chat_kit_timer_notes_expiry ON chat_kit_timer_notes (keep_until)",
  // Format 2 has added these.
  "ALTER TABLE chat_kit_timers ADD COLUMN grouped TEXT NOT NULL DEFAULT ''",
  "ALTER TABLE chat_kit_timers ADD COLUMN takes INTEGER NOT NULL DEFAULT 0",
  "ALTER TABLE chat_kit_timer_notes ADD COLUMN phase TEXT",
  `CREATE INDEX IF NOT EXISTS chat_kit_timer_notes_failing ON chat_kit_timer_notes (name)
    WHERE phase IN ('retrying', 'parked')`,
];

const IN_LIST = "IN (SELECT value FROM json_each(?))";
const ADD = `
  INSERT OR IGNORE INTO chat_kit_timers (id, at, grouped, data)
  SELECT json_extract(value, '$.id'), json_extract(value, '$.at'), json_extract(value, '$.group'), json_extract(value, '$.data')
  FROM json_each(?)`;
const DUE = `
  SELECT id FROM chat_kit_timers
  WHERE at BETWEEN ? AND ? AND (taken_until IS NULL OR taken_until < ${NOW}) AND grouped NOT ${IN_LIST}
  ORDER BY at LIMIT ?`;
const TAKE = `
  UPDATE chat_kit_timers SET taken_until = ${NOW} + ?, takes = takes + 1 WHERE id IN (${DUE})
  RETURNING id, at, grouped, data, takes`;
const RENEW =
  `UPDATE chat_kit_timers SET taken_until = ${NOW} + ? WHERE id ${IN_LIST} AND taken_until IS NOT NULL`;
const REMOVE = `DELETE FROM chat_kit_timers WHERE id ${IN_LIST}`;

const READ_ROW = "SELECT value FROM chat_kit_timer_notes WHERE name = ?";
const INSERT_ROW = `
  INSERT OR IGNORE INTO chat_kit_timer_notes (value, phase, keep_until, name) VALUES (?, ?, nullif(?, 'never'), ?)`;
const UPDATE_ROW = `
  UPDATE chat_kit_timer_notes SET value = ?, phase = ?, keep_until = nullif(?, 'never') WHERE name = ? AND value = ?`;
const DELETE_ROW = "DELETE FROM chat_kit_timer_notes WHERE name = ? AND value = ?";
const LIST = `
  SELECT name, value FROM chat_kit_timer_notes WHERE phase IN ('retrying', 'parked') AND phase ${IN_LIST} AND name > ?
  ORDER BY name LIMIT ?`;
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
  const [due, take, renew, remove, list, removeBatch] = await attempt(() => {
    prepareSqliteTables(db, SCHEDULER, TABLES);
    return [DUE, TAKE, RENEW, REMOVE, LIST, SWEEP].map((sql) => db.prepare(sql));
  });
  const sweep = createSweeper(leaseMs, () => attempt(() => Number(removeBatch.run().changes)));

  const own = await attempt(() => writesOn(db, sweep));

  function takeDue(limit: number, now: number, skipped: string, since: number): TakenWakeUp[] {
    // This reads first, so that an idle worker's polls do not take the file's write lock.
    if (!due.all(since, now, skipped, 1).length) return [];
    return valuesOf(take.all(leaseMs, since, now, skipped, limit)).map(([id, at, group, data, takes]) => (
      {
        id: String(id),
        at: Number(at),
        group: String(group),
        data: String(data),
        isRepeat: Number(takes) > 1,
      }
    )).sort((a, b) => a.at - b.at);
  }

  return {
    leaseMs,
    read: (names) => attempt(() => own.read(names)),
    async write(changes): Promise<string[]> {
      const written: string[] = [];
      // One at a time, since a change that was made must not be tried again if the file is then locked.
      for (const change of changes) written.push(...await attempt(() => own.write([change])));
      return written;
    },
    add: (wakeUps) => attempt(() => own.add(wakeUps)),
    within: joinerOf(db, (connection): SchedulerWrites => {
      const { read, write, add } = writesOn(connection, sweep);
      return { read, write: inTransactionOf(connection, write), add: inTransactionOf(connection, add) };
    }),
    list: (phases, after, limit) =>
      attempt(() =>
        valuesOf(list.all(JSON.stringify(phases), after, limit))
          .map(([name, value]) => ({ name: String(name), value: JSON.parse(String(value)) }))
      ),
    take: (limit, now, skipped, since = -Number.MAX_VALUE) =>
      attempt(() => takeDue(limit, now, JSON.stringify(skipped), since)),
    renew: (ids) => attempt(() => void renew.run(leaseMs, JSON.stringify(ids))),
    remove: (ids) => attempt(() => void remove.run(JSON.stringify(ids))),
  };
}

/** The methods that a write uses, on one connection. */
function writesOn(db: SqliteDatabase, sweep: () => void): {
  read(names: string[]): (string | undefined)[];
  write(changes: RowChange[]): string[];
  add(wakeUps: WakeUp[]): void;
} {
  const [add, read, insert, update, remove] = [ADD, READ_ROW, INSERT_ROW, UPDATE_ROW, DELETE_ROW].map((sql) =>
    db.prepare(sql)
  );

  function change({ name, expected, value, phase = "", keepUntil }: RowChange): boolean {
    const [was, is] = [JSON.stringify(expected), JSON.stringify(value)];
    if (value === undefined) {
      return expected === undefined ? !read.all(name).length : !!remove.run(name, was).changes;
    }
    const fields = [is, phase, keepUntil ?? "never", name];
    return !!(expected === undefined ? insert.run(...fields) : update.run(...fields, was)).changes;
  }

  return {
    read: (names) => names.map((name) => column(read.all(name)).map((value) => JSON.parse(String(value)))[0]),
    write(changes): string[] {
      const written = changes.filter(change).map(({ name }) => name);
      sweep();
      return written;
    },
    add: (wakeUps) => void add.run(JSON.stringify(wakeUps)),
  };
}
