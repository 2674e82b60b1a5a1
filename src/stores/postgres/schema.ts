import { fieldsOf } from "../../base/objects.ts";
import type { Store } from "../format.ts";
import type { Query } from "./pool.ts";

/** PostgreSQL cuts a longer name short without an error, so two names could mean one schema. */
const MAX_NAME_BYTES = 63;

/** Checks the `schema` option, if it is set, and quotes it so that PostgreSQL reads it exactly as it is written. */
export function quoteSchema(name: unknown, store: Store): string | undefined {
  if (name === undefined) return undefined;
  const fault = (rule: string): TypeError =>
    new TypeError(`Cannot open the ${store.name}: \`schema\` must ${rule}`);
  if (typeof name !== "string") throw fault(`be a string, received ${name === null ? null : typeof name}`);
  if (name === "") throw fault("not be empty");
  if (name.includes("\0")) throw fault("not contain a NUL character");
  if (/\p{Surrogate}/u.test(name)) throw fault("not contain half of a surrogate pair");
  const bytes = new TextEncoder().encode(name).length;
  if (bytes > MAX_NAME_BYTES) throw fault(`be at most ${MAX_NAME_BYTES} bytes long, received ${bytes}`);
  return `"${name.replaceAll('"', '""')}"`;
}

/** Creates the schema with this quoted name, if it is missing. */
export async function prepareSchema(query: Query, schema: string): Promise<void> {
  const exists = async (): Promise<boolean> =>
    (await query("SELECT to_regnamespace($1)::text AS found", [schema]))[0].found !== null;

  // Even a CREATE that would do nothing requires the CREATE privilege.
  if (await exists()) return;
  try {
    await query(`CREATE SCHEMA ${schema}`);
  } catch (cause) {
    // Another instance may have got there first. IF NOT EXISTS would fail in that race too.
    if (await exists()) return;
    throw new Error(`Cannot create the schema ${schema}: ${fieldsOf(cause).message}`, { cause });
  }
}
