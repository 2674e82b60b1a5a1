import {
  type HistoryOptions,
  type HistoryStore,
  keepMsOf,
  type NewEntry,
} from "../../core/storage/history-store.ts";
import { HISTORY } from "../format.ts";
import {
  HISTORY_SWEEP_MS,
  keptSince,
  NO_CURSOR,
  pageOf,
  recordDigest,
  recordOf,
  rowsOf,
} from "../history-rows.ts";
import { DEFAULT_LEASE_MS } from "../options.ts";
import { column, inTransactionOf, joinerOf, type SqliteDatabase, valuesOf, whenFree } from "./database.ts";
import { checkSqliteArguments, prepareSqliteTables } from "./tables.ts";
import { createSweeper, SWEEP_ROWS } from "../sweeper.ts";

// AUTOINCREMENT never uses the number of an erased entry again, which `changesSince` would miss.
const TABLES = [
  `CREATE TABLE IF NOT EXISTS chat_kit_history (
    number INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT NOT NULL, record TEXT NOT NULL,
    creates INTEGER NOT NULL, at INTEGER NOT NULL, entry TEXT NOT NULL)`,
  "CREATE INDEX IF NOT EXISTS chat_kit_history_record ON chat_kit_history (digest)",
  "CREATE INDEX IF NOT EXISTS chat_kit_history_creation ON chat_kit_history (digest) WHERE creates",
  "CREATE INDEX IF NOT EXISTS chat_kit_history_age ON chat_kit_history (at)",
];

const COLUMNS = ["number", "digest", "record", "creates", "at", "entry"];
const APPEND = `
  INSERT INTO chat_kit_history (${COLUMNS})
  SELECT ${COLUMNS.map((name) => `json_extract(value, '$.${name}')`)} FROM json_each(?) ORDER BY key`;
// SQLite keeps the last number that AUTOINCREMENT gave out in this table, once it has given one out.
const START_NUMBERS = `
  INSERT INTO sqlite_sequence SELECT 'chat_kit_history', 0
  WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'chat_kit_history')`;
const RESERVE = "UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'chat_kit_history' RETURNING seq";
const READ = `
  SELECT number, entry FROM chat_kit_history INDEXED BY chat_kit_history_record
  WHERE digest = ? AND number < CAST(? AS INTEGER) AND at >= ? AND number >= (
    SELECT coalesce(max(number), 0) FROM chat_kit_history INDEXED BY chat_kit_history_creation
    WHERE digest = ? AND creates
  )
  ORDER BY number DESC LIMIT ?`;
const NEWEST = "SELECT coalesce(max(number), 0) FROM chat_kit_history";
// Writers take turns, so numbers are given out in the order of their commits.
const CHANGES =
  "SELECT number, record FROM chat_kit_history WHERE number > CAST(? AS INTEGER) ORDER BY number";
const ERASE = "DELETE FROM chat_kit_history WHERE digest = ?";
const SWEEP = `
  DELETE FROM chat_kit_history
  WHERE number IN (SELECT number FROM chat_kit_history WHERE at < ? ORDER BY at LIMIT ${SWEEP_ROWS})`;

/**
 * Opens a history store in SQLite, for the processes of one machine. It creates its two tables if they are missing.
 *
 * @example
 * ```ts
 * import { DatabaseSync } from "node:sqlite";
 * import { createKit } from "@afford/chat-kit";
 * import { sqliteHistory, sqliteLedger } from "@afford/chat-kit/sql";
 *
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const db = new DatabaseSync("shop.db");
 * const kit = createKit({
 *   ctx: { db },
 *   principal: (auth) => userOf(auth?.token),
 *   ledger: await sqliteLedger(db),
 *   history: await sqliteHistory(db, { keepDays: 365 }),
 * });
 * ```
 */
export async function sqliteHistory(db: SqliteDatabase, options: HistoryOptions = {}): Promise<HistoryStore> {
  checkSqliteArguments(HISTORY, db, options, ["keepDays"]);
  const keepMs = keepMsOf(options);
  const attempt = <T>(work: () => T): Promise<T> => whenFree(db, DEFAULT_LEASE_MS, work);
  const [read, newest, changes, erase, removeBatch, startNumbers, reserve] = await attempt(() => {
    prepareSqliteTables(db, HISTORY, TABLES);
    return [READ, NEWEST, CHANGES, ERASE, SWEEP, START_NUMBERS, RESERVE].map((sql) => db.prepare(sql));
  });
  const sweep = createSweeper(
    HISTORY_SWEEP_MS,
    () => attempt(() => Number(removeBatch.run(keptSince(keepMs)).changes)),
  );

  function appendOn(connection: SqliteDatabase): (written: NewEntry[]) => void {
    const insert = connection.prepare(APPEND);
    return (written) => {
      insert.run(rowsOf(written));
      if (keepMs < Infinity) sweep();
    };
  }

  const append = await attempt(() => appendOn(db));
  return {
    append: (written) => attempt(() => append(written)),
    reserve: () =>
      attempt(() => {
        startNumbers.run();
        return String(column(reserve.all())[0]);
      }),
    within: joinerOf(db, (connection) => ({ append: inTransactionOf(connection, appendOn(connection)) })),
    async read(record, { limit, cursor = NO_CURSOR }) {
      const digest = recordDigest(record);
      const rows = await attempt(() => read.all(digest, cursor, keptSince(keepMs), digest, limit + 1));
      return pageOf(valuesOf(rows), limit);
    },
    async changesSince(position) {
      if (position === undefined) {
        return { records: [], position: String(column(await attempt(() => newest.all()))[0]) };
      }
      const rows = valuesOf(await attempt(() => changes.all(position)));
      const names = new Set(rows.map(([, name]) => name));
      return { records: [...names].map(recordOf), position: String(rows.at(-1)?.[0] ?? position) };
    },
    erase: (record) => attempt(() => void erase.run(recordDigest(record))),
  };
}
