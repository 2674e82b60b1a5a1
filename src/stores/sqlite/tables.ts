import { fieldsOf } from "../../base/objects.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { checkFormat, type Store } from "../format.ts";
import { column, isSqlite, type SqliteDatabase } from "./database.ts";

/** Throws unless a SQLite store was given a database, and options that it can use. */
export function checkSqliteArguments(
  { name }: Pick<Store, "name">,
  db: unknown,
  options: object,
  known: string[],
): void {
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
  checkSpelling(`open the ${name}`, options, known);
}

/**
 * Runs a store's CREATE statements, which also upgrade an earlier format, and records its format.
 * Each step is idempotent and writes only if it must,
 * so several processes can start at once without a lock.
 */
export function prepareSqliteTables(db: SqliteDatabase, store: Store, statements: string[]): void {
  const formatTable = `chat_kit_${store.name}_format`;
  const run = (sql: string): unknown => db.prepare(sql).run();
  run(`CREATE TABLE IF NOT EXISTS ${formatTable} (version INTEGER PRIMARY KEY)`);
  const version = (): unknown => column(db.prepare(`SELECT max(version) FROM ${formatTable}`).all())[0];
  checkFormat(store, version());
  for (const statement of statements) {
    try {
      run(statement);
    } catch (error) {
      // SQLite has no ADD COLUMN IF NOT EXISTS.
      if (!/duplicate column name/.test(String(fieldsOf(error).message))) throw error;
    }
  }
  if (Number(version()) === store.format) return;
  run(`INSERT OR IGNORE INTO ${formatTable} VALUES (${store.format})`);
  run(`DELETE FROM ${formatTable} WHERE version < ${store.format}`);
}
