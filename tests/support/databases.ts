import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Sql } from "../fixtures/sql-invoices.ts";

export const sqliteSql = (db: DatabaseSync): Sql => (text, ...values) =>
  Promise.resolve(db.prepare(text).all(...values));

export const postgresSql = (pool): Sql => async (text, ...values) => {
  let count = 0;
  return (await pool.query(text.replaceAll("?", () => `$${++count}`), values)).rows;
};

/** SQLite files in a directory of their own, until `remove`. */
export function sqliteFiles() {
  const opened: DatabaseSync[] = [];
  let directory: string | undefined;
  return {
    path: () => join(directory ??= mkdtempSync(join(tmpdir(), "chat-kit-")), `${crypto.randomUUID()}.db`),
    open(path = ":memory:", options = {}) {
      opened.push(new DatabaseSync(path, options));
      return opened.at(-1)!;
    },
    remove() {
      for (const db of opened.splice(0)) db.close();
      if (directory) rmSync(directory, { recursive: true });
      directory = undefined;
    },
  };
}
