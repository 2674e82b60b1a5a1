import type { Awaitable } from "../../base/awaitable.ts";
import { fieldsOf } from "../../base/objects.ts";

/** What a write is given inside its transaction. */
export interface InsideTransaction<Ctx = unknown> {
  /** The `ctx` for `load`, `locks`, `guard` and `execute`, whose database is the transaction. */
  ctx: Ctx;
  /** The `pg` client or SQLite database that is in the transaction. With it, the kit's own rows commit with yours. */
  connection?: unknown;
}

/** The write that a transaction is for. */
export interface TransactionCall<Ctx = unknown, Principal = unknown> {
  /** The kit's own `ctx`. */
  ctx: Ctx;
  /** The caller. */
  principal: Principal;
  /** The capability's name. */
  capability: string;
  /** Where the call came from, as in the context of `execute`. It is `timer` for a timer. */
  surface: string;
}

/** Wraps a write. It begins a transaction, calls `run`, and commits, or rolls back if `run` rejects. */
export interface Transaction<Ctx = unknown, Principal = unknown> {
  /**
   * Runs one attempt at a write. It may call `run` again after a serialization failure, and the kit may call it
   * several times for one write.
   */
  (
    run: (inside: InsideTransaction<Ctx>) => Promise<unknown>,
    call: TransactionCall<Ctx, Principal>,
  ): Awaitable<unknown>;
  /**
   * Only a database with one connection needs this. The kit passes it every hook that runs outside a transaction,
   * and it must run the hook once no transaction is open. Unless `mustRun` is true, it may give up with a
   * `ChatKitError`.
   */
  outside?<T>(hook: () => Awaitable<T>, mustRun?: boolean): Promise<T>;
}

/** The SQLSTATE of a database's error, also where an ORM has wrapped that error in its own. */
export function sqlStateOf(error: unknown, depth = 0): string | undefined {
  const { code, cause } = fieldsOf(error);
  if (typeof code === "string" && /^(\d[\dA-Z]|P0|XX)[\dA-Z]{3}$/.test(code)) return code;
  return cause && depth < 5 ? sqlStateOf(cause, depth + 1) : undefined;
}

/** Whether an error, or one of its causes, comes from SQLite. */
export function isSqliteError(error: unknown, depth = 0): boolean {
  const { code, cause } = fieldsOf(error);
  return typeof code === "string" && code.includes("SQLITE") ||
    !!cause && depth < 5 && isSqliteError(cause, depth + 1);
}

/** Whether an error is a serialization failure or a deadlock, after which a transaction may be tried again. */
export function isSerializationFailure(error: unknown): boolean {
  return ["40001", "40P01"].includes(sqlStateOf(error) ?? "");
}

/** The error for a PostgreSQL transaction that can't commit, because `execute` has caught an error in it. */
export function swallowedError(cause?: unknown): Error {
  return rolledBack("`execute` went on after an SQL error; let it throw, or use a savepoint", cause);
}

/** The error for a commit that is known to have failed. Its code is SQL's own for a rollback. */
export function rolledBack(reason: string, cause?: unknown): Error {
  return Object.assign(new Error(`The transaction was rolled back: ${reason}`, { cause }), { code: "40000" });
}

/** What a store throws when `execute` has ended its transaction. Nobody knows then how much of the write was kept. */
export class EndedEarlyError extends Error {
  /** SQL's own code for this mistake. It hides the code of the cause, which could start a retry. */
  readonly code = "2D000";

  constructor(options?: ErrorOptions) {
    super(
      "The transaction ended before `execute` did; don't commit or roll back in `execute`, and let an SQL error throw",
      options,
    );
  }
}
