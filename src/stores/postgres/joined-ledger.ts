import type { Acquisition, JoinedLedger } from "../../core/storage/ledger.ts";
import { isSerializationFailure, sqlStateOf } from "../../core/storage/transaction.ts";
import {
  checkStillInTransaction,
  IN_FAILED_TRANSACTION,
  type PostgresConnection,
  queryWithin,
} from "./connection.ts";
import type { LedgerStatements } from "./ledger-statements.ts";

/** Joins the transaction that a connection is in. */
export function joinPostgres(
  connection: PostgresConnection,
  sql: LedgerStatements,
  leaseMs: number,
): JoinedLedger {
  let heartbeat: ReturnType<typeof setTimeout> | undefined;
  let isFinished = false;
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
    async acquire({ key, locks }, onCutOff): Promise<Acquisition & { name?: string }> {
      connection.on?.("error", onError = onCutOff);
      try {
        const [{ found }] = await queryWithin(connection)(sql.acquireWithin(key, locks));
        if (typeof found === "string") {
          return found.startsWith("=")
            ? { status: "answered", answer: found.slice(1) }
            : { status: "held", name: found };
        }
        keepAlive();
        return { status: "acquired" };
      } catch (error) {
        // Another write has had one of the entries since this transaction's snapshot was taken.
        if (isSerializationFailure(error)) return { status: "held", name: locks[0] };
        throw error;
      }
    },
    async finish(key): Promise<void> {
      isFinished = true;
      clearTimeout(heartbeat);
      if (key) await queryWithin(connection)(sql.answerWithin, [key.name, key.answer, key.ttlMs]);
      else checkStillInTransaction(connection);
    },
    close(): void {
      if (onError) connection.off?.("error", onError);
      onError = undefined;
    },
  };
}
