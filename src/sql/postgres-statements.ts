import { HOLD_GRACE_MS, SWEEP_ROWS } from "./sweeper.ts";

type Statement = "acquire" | "acquireBoth" | "renew" | "release" | "complete" | "remember" | "sweep";

const EXPIRY = "now() + $3::float8 * interval '1 millisecond'";
const HELD = "name = $1 AND holder = $2";
const ANSWERED = "entry.answer IS NOT NULL AND entry.expires_at >= now()";

/** The ledger's SQL. `table` is the name of the table of entries, ready to be put in a statement. */
export function statementsOn(table: string): Record<Statement, string> {
  // Reading first spares a waiter's polls any write. An expired row is still held while a transaction has it locked.
  // The conflict clause decides races, since it sees the newest row.
  const take = (entry: string, name: string, holder: string, condition = ""): string => `
    ${entry}_seen AS (SELECT answer, expires_at >= now() AS live FROM ${table} WHERE name = ${name}),
    ${entry}_taken AS (
      INSERT INTO ${table} AS entry (name, holder, expires_at)
      SELECT ${name}, ${holder}, ${EXPIRY} WHERE (
        NOT EXISTS (SELECT FROM ${entry}_seen) OR
        EXISTS (SELECT FROM ${table} WHERE name = ${name} AND expires_at < now() FOR UPDATE SKIP LOCKED)
      ) ${condition}
      ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, answer = NULL
      WHERE entry.expires_at < now()
      RETURNING name
    )`;
  const outcome = (entry: string): string =>
    `(SELECT name FROM ${entry}_taken) AS ${entry}_taken, (SELECT answer FROM ${entry}_seen WHERE live) AS ${entry}_answer`;

  return {
    acquire: `WITH ${take("key", "$1", "$2")} SELECT ${outcome("key")}`,
    acquireBoth: `
      WITH ${take("key", "$1", "$2")}, ${take("lock", "$4", "$5", "AND EXISTS (SELECT FROM key_taken)")}
      SELECT ${outcome("key")}, ${outcome("lock")}`,
    // A row that its holder's own transaction has locked can't be taken, and waiting would block a connection.
    renew: `
      WITH renewed AS (
        UPDATE ${table} SET expires_at = ${EXPIRY}
        WHERE name = (SELECT name FROM ${table} WHERE ${HELD} FOR UPDATE SKIP LOCKED) RETURNING name
      )
      SELECT name FROM renewed UNION ALL SELECT name FROM ${table} WHERE ${HELD} AND expires_at >= clock_timestamp()`,
    release: `DELETE FROM ${table} WHERE ${HELD}`,
    complete:
      `UPDATE ${table} SET holder = NULL, expires_at = ${EXPIRY}, answer = $4 WHERE ${HELD} RETURNING name`,
    // The loser of a race can't read the winner's row, which is newer than its snapshot. So it updates that row to
    // the same values, and RETURNING shows them. Under a stricter isolation it is undone, and next time finds `live`.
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
