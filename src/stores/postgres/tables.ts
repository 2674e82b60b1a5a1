import { fieldsOf } from "../../base/objects.ts";
import { checkFormat, type Store } from "../format.ts";
import type { Query } from "./pool.ts";
import { prepareSchema } from "./schema.ts";

/** A store's table in PostgreSQL. */
export interface Layout {
  store: Store;
  table: string;
  /** The names of its functions. */
  functions?: string[];
  /** What a role must be granted after an upgrade to this format. */
  grants?(prefix: string): string;
  /**
   * The statements that create it, or bring an earlier format up to date. They are given the table's full name, and
   * what comes before a name in its schema.
   */
  create(table: string, prefix: string): string;
}

// Every column is text, since an application may have replaced the driver's parsers for other types.
const INSPECT = `SELECT
  to_regclass($1)::text AS format,
  to_regclass($2)::text AS entries,
  (SELECT min(name) FROM unnest($3::text[]) AS name WHERE to_regproc(name) IS NULL) AS missing,
  current_setting('server_encoding') AS encoding`;

// Statements sent together are one transaction. IF NOT EXISTS alone fails when two sessions run it at
// once, so they take turns. The lock's number is "chat-kit" in ASCII.
const createTables = ({ format }: Store, formatTable: string, create: string): string => `
  SELECT pg_advisory_xact_lock(x'636861742d6b6974'::bigint);
  CREATE TABLE IF NOT EXISTS ${formatTable} (version integer PRIMARY KEY);
  INSERT INTO ${formatTable} VALUES (${format}) ON CONFLICT DO NOTHING;
  DELETE FROM ${formatTable} WHERE version < ${format};
  ${create}`;

/**
 * Creates the tables where they are missing, upgrades an earlier format, and throws if the encoding or the format is
 * wrong. `schema` is a quoted name. Returns the name of the layout's table, ready to be put in a statement.
 */
export async function prepareTables(query: Query, layout: Layout, schema?: string): Promise<string> {
  const { store, functions = [] } = layout;
  const prefix = schema ? `${schema}.` : "";
  const [table, formatTable] = [`${prefix}${layout.table}`, `${prefix}chat_kit_${store.name}_format`];
  async function readFormat(): Promise<number> {
    const [{ version }] = await query(`SELECT max(version)::text AS version FROM ${formatTable}`);
    checkFormat(store, version);
    return Number(version);
  }

  const functionNames = functions.map((name) => prefix + name);
  const [{ format, entries, missing, encoding }] = await query(INSPECT, [formatTable, table, functionNames]);
  // In another encoding, a result with a character outside that encoding could not be stored after its write.
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new Error(
      `Cannot open the ${store.name}: the database's encoding is ${encoding}, and the ${store.name} needs UTF8`,
    );
  }
  const found = format ? await readFormat() : undefined;
  // Even a CREATE that would do nothing requires the CREATE privilege.
  if (found === store.format && entries && !missing) return table;
  if (schema) await prepareSchema(query, schema);
  try {
    await query(createTables(store, formatTable, layout.create(table, prefix)));
  } catch (cause) {
    const { message } = fieldsOf(cause);
    if (!entries) throw new Error(`Cannot create the ${store.name}'s tables: ${message}`, { cause });
    const grants = layout.grants ? `, and grant this role ${layout.grants(prefix)}` : "";
    throw new Error(
      `Cannot upgrade the ${store.name} to format ${store.format}: ${message}; open it once as the owner of its tables${grants}`,
      { cause },
    );
  }
  // A later release may have got there first.
  await readFormat();
  return table;
}
