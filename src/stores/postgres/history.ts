import { type HistoryOptions, type HistoryStore, keepMsOf } from "../../core/storage/history-store.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { HISTORY } from "../format.ts";
import {
  HISTORY_SWEEP_MS,
  keptSince,
  NO_CURSOR,
  pageOf,
  recordDigest,
  recordOf,
  rowsOf,
} from "../history-rows.ts";
import { isPostgres, queryWithin } from "./connection.ts";
import { type PostgresPool, type Query, queryOn } from "./pool.ts";
import { quoteSchema } from "./schema.ts";
import { type Layout, prepareTables } from "./tables.ts";
import { createSweeper, SWEEP_ROWS } from "../sweeper.ts";

/** The settings of a PostgreSQL history. */
export interface PostgresHistoryOptions extends HistoryOptions {
  /** The exact name of the schema that holds the tables. Without it, the search path finds them. */
  schema?: string;
}

const LAYOUT: Layout = {
  store: HISTORY,
  table: "chat_kit_history",
  create: (table) => `
    CREATE TABLE IF NOT EXISTS ${table} (
      number bigint GENERATED ALWAYS AS IDENTITY,
      digest text COLLATE "C" NOT NULL,
      record text NOT NULL,
      creates boolean NOT NULL,
      at timestamptz NOT NULL,
      entry text NOT NULL,
      transaction_id xid8 NOT NULL DEFAULT pg_current_xact_id(),
      PRIMARY KEY (digest, number)
    );
    CREATE INDEX IF NOT EXISTS chat_kit_history_creation ON ${table} (digest, number) WHERE creates;
    CREATE INDEX IF NOT EXISTS chat_kit_history_age ON ${table} (at);
    CREATE INDEX IF NOT EXISTS chat_kit_history_changes ON ${table} (transaction_id)`,
};

const SENT = `json_to_recordset($1::json)
  AS sent (number bigint, digest text, record text, creates boolean, at float8, entry text)`;

function statementsOn(
  table: string,
): Record<"append" | "insert" | "reserve" | "read" | "changes" | "erase" | "sweep", string> {
  return {
    // It reads no table, so serializable transactions don't conflict over it.
    append: `
      INSERT INTO ${table} (digest, record, creates, at, entry)
      SELECT digest, record, creates, to_timestamp(at / 1000), entry FROM ${SENT}`,
    insert: `
      INSERT INTO ${table} (number, digest, record, creates, at, entry) OVERRIDING SYSTEM VALUE
      SELECT coalesce(number, nextval(pg_get_serial_sequence($2, 'number'))),
        digest, record, creates, to_timestamp(at / 1000), entry
      FROM ${SENT}`,
    reserve: "SELECT nextval(pg_get_serial_sequence($1, 'number'))::text AS place",
    read: `
      SELECT number::text AS cursor, entry FROM ${table}
      WHERE digest = $1 AND number < $2::bigint AND at >= to_timestamp($3::float8 / 1000)
        AND number >= (SELECT coalesce(max(number), 0) FROM ${table} WHERE digest = $1 AND creates)
      ORDER BY number DESC LIMIT $4`,
    // Numbers are not given out in the order of commits, so a position is a snapshot. That snapshot could not
    // see the transactions from $1 on, or those in $2, which were running. The upper bound is for a table that was
    // restored from another server, whose transaction ids may be far ahead.
    changes: `
      SELECT pg_current_snapshot()::text AS position, (
        SELECT json_agg(DISTINCT record)::text FROM ${table}
        WHERE transaction_id >= $1::xid8 AND transaction_id < pg_snapshot_xmax(pg_current_snapshot())
          OR transaction_id = ANY ($2::xid8[])
      ) AS records`,
    erase: `DELETE FROM ${table} WHERE digest = $1`,
    sweep: `
      DELETE FROM ${table} WHERE (digest, number) IN (
        SELECT digest, number FROM ${table} WHERE at < to_timestamp($1::float8 / 1000)
        ORDER BY at LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
      ) RETURNING 1`,
  };
}

/**
 * Opens a history store in PostgreSQL 13 or later, for any number of machines. It creates its two tables if they
 * are missing.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { postgresHistory, postgresLedger, type PostgresPool } from "@afford/chat-kit/sql";
 *
 * declare const pool: PostgresPool; // new pg.Pool()
 * declare function userOf(token?: string): Promise<string | null>;
 *
 * const ledger = await postgresLedger(pool, { schema: "shop" });
 * const history = await postgresHistory(pool, { schema: "shop", keepDays: 365 });
 * const kit = createKit({ ctx: { pool }, principal: (auth) => userOf(auth?.token), ledger, history });
 * ```
 */
export async function postgresHistory(
  pool: PostgresPool,
  options: PostgresHistoryOptions = {},
): Promise<HistoryStore> {
  if (typeof pool?.query !== "function") {
    throw new TypeError("Cannot open the history: postgresHistory takes a pool, such as `new pg.Pool()`");
  }
  checkSpelling("open the history", options, ["keepDays", "schema"]);
  const keepMs = keepMsOf(options);
  const schema = quoteSchema(options.schema, HISTORY);
  const query = queryOn(pool);
  const table = await prepareTables(query, LAYOUT, schema);
  const sql = statementsOn(table);
  const sweep = createSweeper(
    HISTORY_SWEEP_MS,
    async () => (await query(sql.sweep, [keptSince(keepMs)])).length,
  );

  const appendThrough = (run: Query): HistoryStore["append"] => async (written) => {
    if (!written.length) return;
    // Naming the sequence takes a privilege that a plain insert does not need.
    if (written.some(({ place }) => place)) await run(sql.insert, [rowsOf(written), table]);
    else await run(sql.append, [rowsOf(written)]);
    if (keepMs < Infinity) sweep();
  };

  return {
    append: appendThrough(query),
    reserve: async () => String((await query(sql.reserve, [table]))[0].place),
    within: (connection) =>
      isPostgres(connection) ? { append: appendThrough(queryWithin(connection)) } : undefined,
    async read(record, { limit, cursor = NO_CURSOR }) {
      const rows = await query(sql.read, [recordDigest(record), cursor, keptSince(keepMs), limit + 1]);
      return pageOf(rows.map(({ cursor, entry }) => [cursor, entry]), limit);
    },
    async changesSince(position) {
      // A snapshot reads "oldest:next:running,running". With no position, `next` is null and matches no row.
      const [, next = null, running = ""] = position?.split(":") ?? [];
      const [row] = await query(sql.changes, [next, `{${running}}`]);
      return {
        records: JSON.parse(String(row.records ?? "[]")).map(recordOf),
        position: String(row.position),
      };
    },
    erase: async (record) => void await query(sql.erase, [recordDigest(record)]),
  };
}
