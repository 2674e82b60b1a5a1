// The ledger inside a write's own transaction. Its statements are upserts, which find a row without reading the
// table. Under SERIALIZABLE a read would make every two transactions conflict, whatever their records.
import { sqlStateOf } from "../../core/storage/transaction.ts";
import type { HeldEntry, JoinedLedger } from "../../core/storage/ledger.ts";
import { IN_FAILED_TRANSACTION, type PostgresConnection, queryWithin } from "./connection.ts";

/** Joins the transaction that a connection is in. */
export function joinPostgres(connection: PostgresConnection, table: string, leaseMs: number): JoinedLedger {
  let heartbeat: ReturnType<typeof setTimeout> | undefined;
  let isOpen = true;
  let isSerializable = false;
  let onError: ((error: unknown) => void) | undefined;

  /** Keeps the session busy. PostgreSQL ends a session that is idle for a lease, to free a frozen process's locks. */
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
      const isHeld = ({ name, holder }: HeldEntry): boolean =>
        rows.some((row) => row.name === name && row.holder === holder);
      if (!entries.every(isHeld)) return false;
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
      const written = await queryWithin(connection)(finishStatement(table, deletes), [
        JSON.stringify(rows),
        ...deletes ? [locks.map(({ name }) => name), locks.map(({ holder }) => holder)] : [],
      ]);
      if (written.length < rows.length) {
        throw new Error(
          "The ledger's rows were lost before the commit; don't commit or roll back in `execute`",
        );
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

/** The statement that locks the entries' rows. It has no parameters, so that it can be sent together with BEGIN. */
function holdStatement(
  table: string,
  entries: (HeldEntry & { mayBeLost: boolean })[],
  leaseMs: number,
): string {
  const rows = entries.map(({ name, holder, mayBeLost }) => {
    // A later holder may keep the row locked for its whole transaction, so check the holder before waiting for it.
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
    'Cannot hold the ledger entry: its name and holder may contain only letters, digits, "_", ":" and "-"',
  );
}
