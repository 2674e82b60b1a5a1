import type { Counter, KeyAnswer } from "../../core/storage/ledger.ts";
import { HOLD_GRACE_MS, SWEEP_ROWS } from "../sweeper.ts";
import { FREE, isUncontested, literal } from "./ledger-layout.ts";

/** The ledger's SQL. The statements that are made by functions have no parameters, so that several go in one trip. */
export interface LedgerStatements
  extends Record<"acquire" | "renew" | "release" | "complete" | "readCounters" | "finish" | "sweep", string> {
  acquireWithin(key: KeyAnswer | undefined, locks: string[], counters: string[]): string;
  /** Gives the key an answer that has expired already. */
  finishFailed(key: KeyAnswer | undefined, counters: Counter[]): string;
}

const EXPIRY = "now() + $3::float8 * interval '1 millisecond'";
const HELD = "name = $1 AND holder = $2";
const EACH_HELD = "name = ANY ($1) AND (name, holder) IN (SELECT * FROM unnest($1::text[], $2::text[]))";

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
    acquireWithin(key, locks, counters): string {
      const keyValues = key ? [literal(key.name), literal(key.answer), key.ttlMs] : "NULL, NULL, NULL";
      return `SELECT ${prefix}chat_kit_acquire(${keyValues}, ${list(locks)}, ${
        list(counters)
      }, '${leaseMs}') AS found`;
    },
    finish: `SELECT ${prefix}chat_kit_finish($1, $2, $3, $4, $5)`,
    finishFailed(key, counters): string {
      const [names, values] = [counters.map(({ name }) => name), counters.map(({ value }) => value)];
      return `SELECT ${prefix}chat_kit_finish(${key ? literal(key.name) : "NULL"}, '', -1000, ${
        list(names)
      }, ${list(values)})`;
    },
    readCounters: `SELECT name, value::text FROM ${prefix}chat_kit_counters WHERE name = ANY ($1)`,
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
    // FOR UPDATE tests the expiry again on a row that was taken meanwhile.
    sweep: `
      DELETE FROM ${table} WHERE name = ANY (ARRAY(
        SELECT name FROM ${table}
        WHERE expires_at < now() AND (answer IS NOT NULL OR expires_at < now() - interval '${HOLD_GRACE_MS} milliseconds')
        ORDER BY expires_at LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
      )) RETURNING 1`,
  };
}

/** An array of the kit's own names or numbers, none of which needs quotes. */
function list(items: (string | number)[]): string {
  return literal(`{${items}}`);
}

/** The parameters of `finish`. */
export function finishValues(key: KeyAnswer | undefined, counters: Counter[]): unknown[] {
  return [
    key?.name,
    key?.answer,
    key?.ttlMs,
    counters.map(({ name }) => name),
    counters.map(({ value }) => value),
  ];
}
