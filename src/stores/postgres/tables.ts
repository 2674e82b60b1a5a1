import { fieldsOf } from "../../base/objects.ts";
import { checkFormat, type Store } from "../format.ts";
import type { Query } from "./pool.ts";
import { prepareSchema } from "./schema.ts";

/** A store's table in PostgreSQL. */
export interface Layout {
  store: Store;
  table: string;
  /** The statements that create the table and its indexes, given its full name. */
  create(table: string): string;
}

// Every column is text, since an application may have replaced the driver's parsers for other types.
const INSPECT = `SELECT
  to_regclass($1)::text AS format,
  to_regclass($2)::text AS entries,
  current_setting('server_encoding') AS encoding`;

// Statements sent together are one transaction. IF NOT EXISTS alone fails when two sessions run it at
// once, so they take turns. The lock's number is "chat-kit" in ASCII.
const createTables = ({ store, create }: Layout, table: string, formatTable: string): string => `
  SELECT pg_advisory_xact_lock(x'636861742d6b6974'::bigint);
  CREATE TABLE IF NOT EXISTS ${formatTable} (version integer PRIMARY KEY);
  INSERT INTO ${formatTable} VALUES (${store.format}) ON CONFLICT DO NOTHING;
  ${create(table)}`;

/**
 * Creates the tables where they are missing, and throws if the encoding or the format is wrong. `schema` is a
 * quoted name. Returns the name of the layout's table, ready to be put in a statement.
 */
export async function prepareTables(query: Query, layout: Layout, schema?: string): Promise<string> {
  const { store } = layout;
  const prefix = schema ? `${schema}.` : "";
  const [table, formatTable] = [`${prefix}${layout.table}`, `${prefix}chat_kit_${store.name}_format`];
  const checkVersion = async (): Promise<void> =>
    checkFormat(store, (await query(`SELECT max(version)::text AS version FROM ${formatTable}`))[0].version);

  const [{ format, entries, encoding }] = await query(INSPECT, [formatTable, table]);
  // In another encoding, a result with a character outside that encoding could not be stored after its write.
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new Error(
      `Cannot open the ${store.name}: the database's encoding is ${encoding}, and the ${store.name} needs UTF8`,
    );
  }
  if (format) await checkVersion();
  // Even a CREATE that would do nothing requires the CREATE privilege.
  if (format && entries) return table;
  if (schema) await prepareSchema(query, schema);
  try {
    await query(createTables(layout, table, formatTable));
  } catch (cause) {
    throw new Error(`Cannot create the ${store.name}'s tables: ${fieldsOf(cause).message}`, { cause });
  }
  // A later release may have got there first.
  await checkVersion();
  return table;
}
