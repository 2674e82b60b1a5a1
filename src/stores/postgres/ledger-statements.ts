import { LEDGER } from "../format.ts";
import type { Layout } from "./tables.ts";
import { HOLD_GRACE_MS, SWEEP_ROWS } from "../sweeper.ts";

export const LEDGER_LAYOUT: Layout = {
  store: LEDGER,
  table: "chat_kit_ledger",
  create: (table) => `
    CREATE TABLE IF NOT EXISTS ${table} (
      name text COLLATE "C" PRIMARY KEY,
      holder text,
      expires_at timestamptz NOT NULL,
      answer text
    );
    CREATE INDEX IF NOT EXISTS chat_kit_ledger_expiry ON ${table} (expires_at)`,
};

type Statement =
  | "acquire"
  | "acquireExpired"
  | "acquireBoth"
  | "renew"
  | "release"
  | "complete"
  | "remember"
  | "sweep";

const EXPIRY = "now() + $3::float8 * interval '1 millisecond'";
const HELD = "name = $1 AND holder = $2";
const EACH_HELD = "name = ANY ($1) AND (name, holder) IN (SELECT * FROM unnest($1::text[], $2::text[]))";
const ANSWERED = "entry.answer IS NOT NULL AND entry.expires_at >= now()";

/** The ledger's SQL. `table` is the name of the table of entries, ready to be put in a statement. */
export function statementsOn(table: string): Record<Statement, string> {
  const seen = `seen AS (SELECT answer, expires_at >= now() AS live FROM ${table} WHERE name = $1)`;
  const outcome = `
    SELECT 'taken' AS found, NULL AS answer FROM taken UNION ALL
    SELECT CASE WHEN live THEN 'live' ELSE 'expired' END, answer FROM seen`;

  return {
    // This reads first, so that polling a held entry writes nothing. The conflict clause decides races, since it sees
    // the newest row. Planning is most of a statement's cost, so an expired row is left to `acquireExpired`.
    acquire: `
      WITH ${seen}, taken AS (
        INSERT INTO ${table} (name, holder, expires_at) SELECT $1, $2, ${EXPIRY} WHERE NOT EXISTS (SELECT FROM seen)
        ON CONFLICT DO NOTHING RETURNING name
      ) ${outcome}`,
    // An expired row is still held while a transaction has it locked.
    acquireExpired: `
      WITH ${seen}, taken AS (
        INSERT INTO ${table} AS entry (name, holder, expires_at)
        SELECT $1, $2, ${EXPIRY} WHERE NOT EXISTS (SELECT FROM seen) OR
          EXISTS (SELECT FROM ${table} WHERE name = $1 AND expires_at < now() FOR UPDATE SKIP LOCKED)
        ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, answer = NULL
        WHERE entry.expires_at < now()
        RETURNING name
      ) ${outcome}`,
    acquireBoth: `
      INSERT INTO ${table} (name, holder, expires_at)
      SELECT name, holder, ${EXPIRY} FROM (VALUES ($1, $2), ($4, $5)) AS sent (name, holder)
      WHERE NOT EXISTS (SELECT FROM ${table} WHERE name IN ($1, $4))
      ON CONFLICT DO NOTHING RETURNING name`,
    // A row that its holder's own transaction has locked can't be taken, and waiting would block a connection.
    renew: `
      WITH renewed AS (
        UPDATE ${table} SET expires_at = ${EXPIRY}
        WHERE name = ANY (ARRAY(SELECT name FROM ${table} WHERE ${EACH_HELD} FOR UPDATE SKIP LOCKED))
        RETURNING name, holder
      )
      SELECT name, holder FROM renewed UNION
      SELECT name, holder FROM ${table} WHERE ${EACH_HELD} AND expires_at >= clock_timestamp()`,
    release: `DELETE FROM ${table} WHERE ${HELD}`,
    complete:
      `UPDATE ${table} SET holder = NULL, expires_at = ${EXPIRY}, answer = $4 WHERE ${HELD} RETURNING name`,
    // The loser of a race can't read the winner's row, which is newer than its snapshot. So it updates that row to
    // the same values, and RETURNING shows them. Under a stricter isolation it is rolled back, and its retry finds `live`.
    remember: `
      WITH live AS (SELECT answer FROM ${table} AS entry WHERE name = $1 AND ${ANSWERED}),
      stored AS (
        INSERT INTO ${table} AS entry (name, answer, expires_at)
        SELECT $1, $2, ${EXPIRY} WHERE NOT EXISTS (SELECT FROM live)
        ON CONFLICT (name) DO UPDATE SET
          holder = NULL,
          answer = CASE WHEN ${ANSWERED} THEN entry.answer ELSE excluded.answer END,
          expires_at = CASE WHEN ${ANSWERED} THEN entry.expires_at ELSE excluded.expires_at END
        RETURNING answer
      )
      SELECT answer FROM live UNION ALL SELECT answer FROM stored`,
    // FOR UPDATE tests the expiry again on a row that was taken meanwhile.
    sweep: `
      DELETE FROM ${table} WHERE name = ANY (ARRAY(
        SELECT name FROM ${table}
        WHERE expires_at < now() AND (holder IS NULL OR expires_at < now() - interval '${HOLD_GRACE_MS} milliseconds')
        ORDER BY expires_at LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
      )) RETURNING 1`,
  };
}
