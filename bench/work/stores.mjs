import { DatabaseSync } from "node:sqlite";
import pg from "pg";
import { PgBoss } from "pg-boss";

/** Opens a file with the settings that docs/guides/sql-stores.md recommends. */
export function openSqlite(file) {
  const db = new DatabaseSync(file);
  db.exec("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL");
  return db;
}

/** Its connections outlast the other contenders' turns. */
export function openPool(url) {
  return new pg.Pool({ connectionString: url, idleTimeoutMillis: 0 });
}

/** Starts pg-boss with its default settings, and with connections that outlast the other contenders' turns. */
export function startBoss(url) {
  return new PgBoss({ connectionString: url, idleTimeoutMillis: 0 }).on(
    "error",
    crash,
  ).start();
}

/** Ends the process, and so the benchmark, on an error that the kit or pg-boss would only report. */
export function crash(error) {
  queueMicrotask(() => {
    throw error;
  });
}
