import type { JoinedAcquisition, JoinedLedger, KeyAnswer } from "../../core/storage/ledger.ts";
import { isSerializationFailure, sqlStateOf } from "../../core/storage/transaction.ts";
import {
  checkStillInTransaction,
  IN_FAILED_TRANSACTION,
  type PostgresConnection,
  queryWithin,
} from "./connection.ts";
import { finishValues, type LedgerStatements } from "./ledger-statements.ts";

/** Joins the transaction that a connection is in. */
export function joinPostgres(
  connection: PostgresConnection,
  sql: LedgerStatements,
  leaseMs: number,
): JoinedLedger {
  let heartbeat: ReturnType<typeof setTimeout> | undefined;
  let isFinished = false;
  let heldKey: KeyAnswer | undefined;
  let onError: ((error: unknown) => void) | undefined;

  /** Keeps the session busy. PostgreSQL ends a session that is idle for a lease, to free a frozen process's locks. */
  function keepAlive(): void {
    if (isFinished) return;
    heartbeat = setTimeout(async () => {
      if (connection.getTransactionStatus?.() === "I") return;
      try {
        await connection.query("SELECT");
      } catch (error) {
        if (sqlStateOf(error) !== IN_FAILED_TRANSACTION) return isFinished || onError?.(error);
      }
      keepAlive();
    }, leaseMs / 4);
  }

  return {
    async acquire({ key, locks, counters }, onCutOff): Promise<JoinedAcquisition> {
      connection.on?.("error", onError = onCutOff);
      heldKey = key;
      try {
        checkStillInTransaction(connection);
        // Several statements give a list of results.
        const results = await connection.query(
          `${sql.acquireWithin(key, locks, counters)}; SAVEPOINT chat_kit`,
        );
        const found = acquisitionOf([results].flat().flatMap(({ rows }) => rows));
        if (found.status === "acquired") keepAlive();
        return found;
      } catch (error) {
        // Another write has had one of the entries since this transaction's snapshot was taken.
        if (isSerializationFailure(error)) return { status: "held", name: locks[0] };
        throw error;
      }
    },
    readCounters: async (names) =>
      countersOf(await queryWithin(connection)(sql.acquireWithin(undefined, [], names))),
    async finish(key, counters): Promise<void> {
      isFinished = true;
      clearTimeout(heartbeat);
      if (key || counters.length) await queryWithin(connection)(sql.finish, finishValues(key, counters));
      else checkStillInTransaction(connection);
    },
    async commitOnly(counters): Promise<void> {
      await connection.query(
        `ROLLBACK TO chat_kit; ${sql.finishFailed(heldKey, counters)}; COMMIT AND CHAIN`,
      );
    },
    close(): void {
      if (onError) connection.off?.("error", onError);
      onError = undefined;
    },
  };
}

function acquisitionOf(rows: Record<string, unknown>[]): JoinedAcquisition {
  const found = String(rows[0].found);
  if (found.startsWith("#")) return { status: "acquired", counters: countersOf(rows) };
  return found.startsWith("=")
    ? { status: "answered", answer: found.slice(1) }
    : { status: "held", name: found };
}

function countersOf([{ found }]: Record<string, unknown>[]): number[] {
  return (String(found).match(/\d+/g) ?? []).map(Number);
}
