import { checkFormat, FORMAT } from "./format.ts";

/** Runs SQL as a transaction of its own, and answers with its rows. */
export type Query = (text: string, values?: unknown[]) => Promise<Record<string, unknown>[]>;

// Text throughout, since an application may have replaced the driver's parsers for other types.
const SURVEY = `SELECT
  to_regclass('chat_kit_ledger_format')::text AS format,
  to_regclass('chat_kit_ledger')::text AS entries,
  current_setting('server_encoding') AS encoding`;

// Statements sent together are one transaction. IF NOT EXISTS alone fails when two sessions run it at
// once, so they take turns. The lock's number is "chat-kit" in ASCII.
const CREATE = `
  SELECT pg_advisory_xact_lock(x'636861742d6b6974'::bigint);
  CREATE TABLE IF NOT EXISTS chat_kit_ledger_format (version integer PRIMARY KEY);
  INSERT INTO chat_kit_ledger_format VALUES (${FORMAT}) ON CONFLICT DO NOTHING;
  CREATE TABLE IF NOT EXISTS chat_kit_ledger (
    name text COLLATE "C" PRIMARY KEY,
    holder text,
    expires_at timestamptz NOT NULL,
    answer text
  );
  CREATE INDEX IF NOT EXISTS chat_kit_ledger_expiry ON chat_kit_ledger (expires_at)`;

/** Creates the tables where they are missing, and refuses a database that can't serve. */
export async function prepareTables(query: Query): Promise<void> {
  const checkVersion = async (): Promise<void> =>
    checkFormat((await query("SELECT max(version)::text AS version FROM chat_kit_ledger_format"))[0].version);

  const [{ format, entries, encoding }] = await query(SURVEY);
  // Otherwise the first answer with a foreign letter would fail to be stored, after its write was made.
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new Error(`Cannot open the ledger: the database's encoding is ${encoding}, and answers need UTF8`);
  }
  if (format) await checkVersion();
  // Even a CREATE that would do nothing needs the right to create.
  if (format && entries) return;
  try {
    await query(CREATE);
  } catch (cause) {
    throw new Error(`Cannot create the ledger's tables: ${Object(cause).message}`, { cause });
  }
  // A later release may have got there first.
  await checkVersion();
}
