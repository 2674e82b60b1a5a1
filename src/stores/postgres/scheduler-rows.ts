import type { RowChange, Scheduler } from "../../core/storage/scheduler.ts";
import { SCHEDULER } from "../format.ts";
import { createSweeper, SWEEP_ROWS } from "../sweeper.ts";
import type { Query } from "./pool.ts";
import { type Layout, prepareTables } from "./tables.ts";

/** The rows of one queue's timers. */
export interface PostgresRows extends Pick<Scheduler, "read" | "write" | "list"> {
  /** The same rows, inside a write's transaction. */
  within(through: Query): Pick<Scheduler, "read" | "write">;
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
    CREATE INDEX IF NOT EXISTS chat_kit_timer_notes_expiry ON ${table} (keep_until);
    ALTER TABLE ${table} ADD COLUMN IF NOT EXISTS phase text;
    CREATE INDEX IF NOT EXISTS chat_kit_timer_notes_failing ON ${table} (queue, name)
      WHERE phase IN ('retrying', 'parked')`,
};

/** Opens a queue's rows, and creates their table if it is missing. `schema` is a quoted name. */
export async function openRows(query: Query, queue: string, schema?: string): Promise<PostgresRows> {
  const table = await prepareTables(query, LAYOUT, schema);
  const read = `SELECT name, value FROM ${table} WHERE queue = $1 AND name = ANY($2::text[])`;
  // A SELECT would make serializable transactions conflict, so a transaction reads a row by writing it as it is.
  const readWithin = `
    INSERT INTO ${table} AS stored (queue, name, keep_until)
    SELECT $1, name, 'epoch' FROM unnest($2::text[]) AS name ORDER BY name
    ON CONFLICT (queue, name) DO UPDATE SET value = stored.value RETURNING name, value`;
  const sent = `sent AS (
    SELECT * FROM json_to_recordset($2::json) AS (name text, expected text, value text, phase text, "keepUntil" float8)
  )`;
  const upsert = (condition: string): string => `
    INSERT INTO ${table} AS stored (queue, name, value, phase, keep_until)
    SELECT $1, name, value, phase, to_timestamp("keepUntil" / 1000) FROM sent WHERE ${condition} ORDER BY name
    ON CONFLICT (queue, name) DO UPDATE SET value = excluded.value, phase = excluded.phase, keep_until = excluded.keep_until
    WHERE stored.value IS NOT DISTINCT FROM (SELECT expected FROM sent WHERE name = excluded.name)
    RETURNING name`;
  // For the same reason it deletes a row by writing an expired one with no value, which the sweep removes.
  const writeWithin = `WITH ${sent} ${upsert("true")}`;
  const isExpected = `queue = $1 AND stored.name = ANY(ARRAY(SELECT name FROM sent))
    AND stored.name = sent.name AND stored.value = sent.expected`;
  const writeOutside = `
    WITH ${sent}, added AS (${upsert("expected IS NULL")}), changed AS (
      UPDATE ${table} AS stored
      SET value = sent.value, phase = sent.phase, keep_until = to_timestamp(sent."keepUntil" / 1000)
      FROM sent WHERE ${isExpected} AND sent.value IS NOT NULL RETURNING stored.name
    ), deleted AS (
      DELETE FROM ${table} AS stored USING sent WHERE ${isExpected} AND sent.value IS NULL RETURNING stored.name
    )
    TABLE added UNION ALL TABLE changed UNION ALL TABLE deleted`;
  const list = `
    SELECT name, value FROM ${table}
    WHERE queue = $1 AND phase IN ('retrying', 'parked') AND phase = ANY($2::text[]) AND name > $3 ORDER BY name LIMIT $4`;
  const removeBatch = `
    DELETE FROM ${table} WHERE (queue, name) IN (
      SELECT queue, name FROM ${table} WHERE keep_until < now()
      ORDER BY keep_until LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
    ) RETURNING 1`;
  const sweep = createSweeper(SWEEP_MS, async () => (await query(removeBatch)).length);

  const using = (run: Query, read: string, write: string): Pick<Scheduler, "read" | "write"> => ({
    async read(names): Promise<(string | undefined)[]> {
      const values = new Map((await run(read, [queue, names])).map(({ name, value }) => [name, value]));
      return names.map((name) => JSON.parse(String(values.get(name) ?? null)) ?? undefined);
    },
    async write(changes): Promise<string[]> {
      const written = await run(write, [queue, JSON.stringify(changes.map(columnsOf))]);
      sweep();
      return written.map(({ name }) => String(name));
    },
  });

  return {
    ...using(query, read, writeOutside),
    within: (through) => using(through, readWithin, writeWithin),
    list: async (phases, after, limit) =>
      (await query(list, [queue, phases, after, limit]))
        .map(({ name, value }) => ({ name: String(name), value: JSON.parse(String(value)) })),
  };
}

function columnsOf({ name, expected, value, phase, keepUntil }: RowChange): object {
  const stored = value === undefined ? { keepUntil: 0 } : { value: JSON.stringify(value), phase, keepUntil };
  return { name, expected: JSON.stringify(expected), ...stored };
}
