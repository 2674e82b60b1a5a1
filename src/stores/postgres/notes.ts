import type { TimerNote } from "../../core/storage/scheduler.ts";
import { SCHEDULER } from "../format.ts";
import type { Query } from "./pool.ts";
import { type Layout, prepareTables } from "./tables.ts";
import { createSweeper, SWEEP_ROWS } from "../sweeper.ts";

/** The notes of one queue of timers. */
export interface PostgresNotes {
  read(name: string): Promise<string | undefined>;
  /** Reads a note inside a write's transaction. */
  readWithin(through: Query, name: string): Promise<string | undefined>;
  /** `through` is the pool, or a write's transaction. */
  write(through: Query, notes: TimerNote[]): Promise<void>;
}

const SWEEP_MS = 60_000;

// A value is kept as a JSON string, which escapes what a text column can't hold.
const LAYOUT: Layout = {
  store: SCHEDULER,
  table: "chat_kit_timer_notes",
  create: (table) => `
    CREATE TABLE IF NOT EXISTS ${table} (
      queue text COLLATE "C",
      name text COLLATE "C",
      value text,
      keep_until timestamptz,
      PRIMARY KEY (queue, name)
    );
    CREATE INDEX IF NOT EXISTS chat_kit_timer_notes_expiry ON ${table} (keep_until)`,
};

/** Opens a queue's notes, and creates their table if it is missing. `schema` is a quoted name. */
export async function openNotes(query: Query, queue: string, schema?: string): Promise<PostgresNotes> {
  const table = await prepareTables(query, LAYOUT, schema);
  const read = `SELECT value FROM ${table} WHERE queue = $1 AND name = $2`;
  // A DELETE has to read the table, which makes serializable transactions conflict. So a deleted note is
  // written as an expired row with no value, which the sweep removes.
  const write = `
    INSERT INTO ${table} (queue, name, value, keep_until)
    SELECT $1, name, value, to_timestamp("keepUntil" / 1000)
    FROM json_to_recordset($2::json) AS sent (name text, value text, "keepUntil" float8) ORDER BY name
    ON CONFLICT (queue, name) DO UPDATE SET value = excluded.value, keep_until = excluded.keep_until`;
  // For the same reason, a transaction reads a note by writing it as it is.
  const readWithin = `
    INSERT INTO ${table} AS note (queue, name, keep_until) VALUES ($1, $2, 'epoch')
    ON CONFLICT (queue, name) DO UPDATE SET value = note.value RETURNING value`;
  const removeBatch = `
    DELETE FROM ${table} WHERE (queue, name) IN (
      SELECT queue, name FROM ${table} WHERE keep_until < now()
      ORDER BY keep_until LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
    ) RETURNING 1`;
  const sweep = createSweeper(SWEEP_MS, async () => (await query(removeBatch)).length);

  function valueOf([row]: Record<string, unknown>[]): string | undefined {
    return typeof row?.value === "string" ? JSON.parse(row.value) : undefined;
  }

  return {
    read: async (name) => valueOf(await query(read, [queue, name])),
    async readWithin(through, name): Promise<string | undefined> {
      sweep();
      return valueOf(await through(readWithin, [queue, name]));
    },
    async write(through, notes): Promise<void> {
      if (!notes.length) return;
      const rows = notes.map(({ name, value, keepUntil }) =>
        value === null ? { name, keepUntil: 0 } : { name, value: JSON.stringify(value), keepUntil }
      );
      await through(write, [queue, JSON.stringify(rows)]);
      sweep();
    },
  };
}
