// The ledger inside a write's own transaction. Its statements are upserts, which find a row without reading the
// table. Under SERIALIZABLE a read would make every two transactions conflict, whatever their records.
import { fieldsOf } from "../base/objects.ts";
import { sqlStateOf, swallowedError } from "../core/contract/transaction.ts";
import type { HeldEntry, JoinedLedger } from "../core/once/ledger.ts";

/** What the kit needs of a `pg` client that is in a transaction. */
export interface PostgresConnection {
  /** Runs SQL on this connection. */
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[]; command?: string }>;
  /** Listens for the loss of the connection. */
  on?(event: "error", listener: (error: unknown) => void): unknown;
  /** Stops listening. */
  off?(event: "error", listener: (error: unknown) => void): unknown;
}

/** The transaction has met an error, which a savepoint may still undo. */
const IN_FAILED_TRANSACTION = "25P02";

/** Whether a value is a PostgreSQL connection. */
export function isPostgres(value: unknown): value is PostgresConnection {
  // bun:sqlite has a `query` too.
  return typeof fieldsOf(value).query === "function" && !("prepare" in fieldsOf(value));
}

/** Throws a statement's error, with the real cause where `execute` has swallowed an earlier one. */
export function rethrowInTransaction(error: unknown): never {
  throw sqlStateOf(error) === IN_FAILED_TRANSACTION ? swallowedError(error) : error;
}

/** Joins the transaction that a connection is in. */
export function joinPostgres(connection: PostgresConnection, table: string, leaseMs: number): JoinedLedger {
  let heartbeat: ReturnType<typeof setTimeout> | undefined;
  let isOpen = true;
  let isSerializable = false;
  let onError: ((error: unknown) => void) | undefined;

  /** The server ends a session that stays idle for a lease, so that a frozen process can't keep its row locks. */
  function keepAlive(): void {
    if (!isOpen) return;
    heartbeat = setTimeout(async () => {
      try {
        await connection.query("SELECT");
      } catch (error) {
        if (sqlStateOf(error) !== IN_FAILED_TRANSACTION) return onError?.(error);
      }
      keepAlive();
    }, leaseMs / 4);
  }

  function stopHeartbeat(): void {
    isOpen = false;
    clearTimeout(heartbeat);
  }

  return {
    async hold(entries, onCutOff): Promise<boolean> {
      connection.on?.("error", onError = onCutOff);
      if (!entries.length) return true;
      const { rows } = await connection.query(holdStatement(table, entries, leaseMs));
      if (
        !entries.every(({ name, holder }) => rows.some((row) => row.name === name && row.holder === holder))
      ) return false;
      isSerializable = rows[0].isolation === "serializable";
      keepAlive();
      return true;
    },
    async finish({ key, locks, release }): Promise<boolean> {
      stopHeartbeat();
      // A DELETE has to read the table, so a serializable transaction leaves that for after its commit.
      const deletes = release && !isSerializable;
      const kept = deletes ? [] : locks.map((lock) => ({ ...lock, answer: null, ttlMs: leaseMs }));
      const rows = key ? [key, ...kept] : kept;
      if (!key && !locks.length) return deletes;
      const { rows: written } = await connection.query(finishStatement(table, deletes), [
        JSON.stringify(rows),
        ...deletes ? [locks.map(({ name }) => name), locks.map(({ holder }) => holder)] : [],
      ]).catch(rethrowInTransaction);
      if (written.length < rows.length) {
        throw new Error("The ledger's rows were lost: `execute` must not end its own transaction");
      }
      return deletes;
    },
    close(): void {
      stopHeartbeat();
      if (onError) connection.off?.("error", onError);
      onError = undefined;
    },
  };
}

/** It has no parameters, so that it can be sent together with BEGIN. */
function holdStatement(
  table: string,
  entries: (HeldEntry & { mayBeLost: boolean })[],
  leaseMs: number,
): string {
  const rows = entries.map(({ name, holder, mayBeLost }) => {
    // A successor may have the row locked for as long as its own transaction lasts, so look before waiting.
    const stillHeld = `WHERE EXISTS (SELECT FROM ${table} WHERE name = ${literal(name)} AND holder = ${
      literal(holder)
    })`;
    return `SELECT ${literal(name)}, now() ${mayBeLost ? stillHeld : ""}`;
  });
  return `
    INSERT INTO ${table} AS entry (name, expires_at) ${rows.join(" UNION ALL ")}
    ON CONFLICT (name) DO UPDATE SET holder = entry.holder
    RETURNING name, holder, current_setting('transaction_isolation') AS isolation,
      set_config('idle_in_transaction_session_timeout', '${leaseMs}', true)`;
}

function finishStatement(table: string, deletes: boolean): string {
  const release = `WITH released AS (DELETE FROM ${table} WHERE name = ANY ($2) AND holder = ANY ($3))`;
  return `
    ${deletes ? release : ""}
    INSERT INTO ${table} AS entry (name, holder, answer, expires_at)
    SELECT name, holder, answer, clock_timestamp() + "ttlMs" * interval '1 millisecond'
    FROM json_to_recordset($1::json) AS sent (name text, holder text, answer text, "ttlMs" float8)
    ON CONFLICT (name) DO UPDATE SET
      holder = CASE WHEN excluded.answer IS NULL THEN entry.holder END,
      answer = excluded.answer,
      expires_at = excluded.expires_at
    WHERE entry.holder = excluded.holder
    RETURNING 1`;
}

/** The kit makes names and holders itself, from digests and UUIDs. Anything else is refused, and never escaped. */
function literal(text: string): string {
  if (/^[\w:-]+$/.test(text)) return `'${text}'`;
  throw new TypeError(
    "Cannot hold an entry whose name or holder has other characters than letters, digits, : and -",
  );
}
