import type { KeyAnswer } from "../../core/storage/ledger.ts";
import { HOLD_GRACE_MS, SWEEP_ROWS } from "../sweeper.ts";
import { FREE, isUncontested, literal } from "./ledger-layout.ts";

/** The ledger's SQL. */
export interface LedgerStatements
  extends
    Record<"acquire" | "renew" | "release" | "complete" | "remember" | "sweep" | "answerWithin", string> {
  /** It has no parameters, so that it can be sent together with BEGIN. */
  acquireWithin(key: KeyAnswer | undefined, locks: string[]): string;
}

const EXPIRY = "now() + $3::float8 * interval '1 millisecond'";
const HELD = "name = $1 AND holder = $2";
const EACH_HELD = "name = ANY ($1) AND (name, holder) IN (SELECT * FROM unnest($1::text[], $2::text[]))";
const ANSWERED = "entry.answer IS NOT NULL AND entry.expires_at >= now()";

/** The ledger's SQL. `prefix` is the quoted name of its schema and a dot, or is empty. */
export function statementsOn(prefix: string, leaseMs: number): LedgerStatements {
  const table = `${prefix}chat_kit_ledger`;
  return {
    // This reads first, so that polling a held entry writes nothing. The conflict clause decides races, since it sees
    // the newest row.
    acquire: `
      WITH live AS (SELECT answer FROM ${table} WHERE name = $1 AND expires_at >= now()), taken AS (
        INSERT INTO ${table} AS entry (name, holder, expires_at) SELECT $1, $2, ${EXPIRY}
        WHERE CASE WHEN NOT EXISTS (SELECT FROM live) THEN ${isUncontested(table, "$1")} END
        ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, answer = NULL
        WHERE entry.expires_at < now()
        RETURNING name
      )
      SELECT name, NULL AS answer FROM taken UNION ALL SELECT NULL, answer FROM live`,
    acquireWithin(key, locks): string {
      const keyValues = key ? [literal(key.name), literal(key.answer), key.ttlMs] : "NULL, NULL, NULL";
      return `SELECT ${prefix}chat_kit_acquire(${keyValues}, ${
        literal(`{${locks}}`)
      }, '${leaseMs}') AS found`;
    },
    answerWithin: `SELECT ${prefix}chat_kit_finish($1, $2, $3)`,
    // A transaction that looks at an entry locks its row for a moment. Waiting for one row would hold up the others.
    renew: `
      WITH renewed AS (
        UPDATE ${table} SET expires_at = ${EXPIRY}
        WHERE name = ANY (ARRAY(SELECT name FROM ${table} WHERE ${EACH_HELD} FOR UPDATE SKIP LOCKED))
        RETURNING name
      )
      SELECT name, holder, CASE WHEN name IN (TABLE renewed) THEN 'renewed' ELSE 'locked' END AS outcome
      FROM ${table} WHERE ${EACH_HELD}`,
    release: `UPDATE ${table} SET holder = NULL, expires_at = ${FREE} WHERE ${HELD}`,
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
        WHERE expires_at < now() AND (answer IS NOT NULL OR expires_at < now() - interval '${HOLD_GRACE_MS} milliseconds')
        ORDER BY expires_at LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
      )) RETURNING 1`,
  };
}
