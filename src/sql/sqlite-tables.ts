import { fieldsOf } from "../base/objects.ts";
import { checkFormat, type Store } from "./format.ts";
import { checkSpelling } from "./options.ts";
import { column, isSqlite, type SqliteDatabase } from "./sqlite-database.ts";

/** Throws unless a SQLite store was given a database, and options that it can use. */
export function checkSqliteArguments({ name }: Store, db: unknown, options: object, known: string[]): void {
  if (!isSqlite(db)) {
    const opener = `sqlite${name[0].toUpperCase()}${name.slice(1)}`;
    throw new TypeError(
      `Cannot open the ${name}: ${opener} takes a database, such as \`new DatabaseSync(path)\``,
    );
  }
  if (fieldsOf(options).schema !== undefined) {
    throw new TypeError(
      `Cannot open the ${name}: \`schema\` is for PostgreSQL; give each product its own SQLite file`,
    );
  }
  checkSpelling(options, known, `open the ${name}`);
}

/**
 * Records a store's format and runs its CREATE statements. Each step can be repeated, and writes only if it must,
 * so processes that start together need no more.
 */
export function prepareSqliteTables(db: SqliteDatabase, store: Store, statements: string[]): void {
  const formatTable = `chat_kit_${store.name}_format`;
  const run = (sql: string): unknown => db.prepare(sql).run();
  run(`CREATE TABLE IF NOT EXISTS ${formatTable} (version INTEGER PRIMARY KEY)`);
  const version = (): unknown => column(db.prepare(`SELECT max(version) FROM ${formatTable}`).all())[0];
  if (version() === null) run(`INSERT OR IGNORE INTO ${formatTable} VALUES (${store.format})`);
  checkFormat(store, version());
  statements.forEach(run);
}
