import { sleep } from "../../base/timers.ts";
import { busy, ChatKitError } from "../../contract/error.ts";
import type { JoinedLedger } from "../storage/ledger.ts";
import {
  EndedEarlyError,
  type InsideTransaction,
  isSqliteError,
  sqlStateOf,
} from "../storage/transaction.ts";
import type { Attempt, Ending, Failure, ScopeOptions } from "./attempt.ts";
import type { Counters } from "./counters.ts";
import type { Holds } from "./holds.ts";
import { ledgerUnavailable, lockLost, stopIfAborted } from "./refusals.ts";
import { Restart } from "./restart.ts";

/** PostgreSQL's code for a session that it ended for staying idle in a transaction. */
const IDLE_TIMEOUT = "25P03";

/** The codes of a refused commit: a constraint, a trigger's exception, or a rollback that is known to have happened. */
const COMMIT_REFUSED = /^(23|P0|40(?!003))/;

/** One call of `run` by the author's `transaction`. */
interface Run<T> {
  ledger?: JoinedLedger;
  counters?: Counters;
  /** Whether the transaction has the call's key and locks, or needs none. */
  hasEntries?: boolean;
  /** The error that ended the transaction's connection. */
  cutOffBy?: unknown;
  /** What the attempt returned, or the restart that it asked for. */
  ending?: T | Restart;
  /** Whether only the commit is left. */
  isReady?: boolean;
  failure?: { error: unknown };
  /** Whether the kit itself has tried to commit some counters, after the attempt had failed. */
  hasKeptCounters?: boolean;
}

/** Runs one attempt inside the author's transaction, and commits it if it is `applied`. Throws only a `Restart`. */
export async function inTransaction<T extends Ending>(
  options: ScopeOptions,
  holds: Holds,
  attemptOf: (inside: InsideTransaction, run: Run<T>) => Attempt,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T | Failure<T>> {
  const { queue, key, transaction, signal, report } = options;
  let last: Run<T> | undefined;
  let isOver = false;

  async function begin(current: Run<T>, inside: InsideTransaction): Promise<T> {
    if (!holds.usesLeases) {
      current.ledger = inside.connection ? queue.ledger.within?.(inside.connection) : undefined;
      if (!current.ledger) throw new Restart(() => holds.usesLeases = true);
      await holds.takeWithin(current.ledger, (error) => {
        if (current.cutOffBy) return;
        report(current.cutOffBy = error);
        holds.onLost?.();
      });
    }
    current.hasEntries = true;
    const attempt = attemptOf(inside, current);
    current.counters = attempt.counters;
    return await work(attempt);
  }

  async function run(inside: InsideTransaction): Promise<void> {
    if (isOver) throw new TypeError("`transaction` called `run` after it had returned; return its promise");
    last?.ledger?.close?.();
    const current: Run<T> = last = {};
    try {
      const ending = current.ending = await begin(current, inside).catch((error) => {
        if (error instanceof Restart) return error;
        throw error;
      });
      if (!commits(ending)) throw ending instanceof Restart ? ending : new Restart(() => {});
      if (current.cutOffBy || holds.isLost()) throw lockLost();
      const [{ answer }, { ledger, counters }] = [ending, current];
      const changes = ledger && counters?.hasChanges(true) ? await counters.changes(true) : [];
      await ledger?.finish(key && answer !== undefined ? { ...key, answer } : undefined, changes);
      current.isReady = true;
    } catch (error) {
      current.failure = { error };
      await finishFailed(current, error, report);
      throw current.failure.error;
    }
  }

  let ending: T | Restart;
  try {
    await unlessStuck(transaction?.(run), () => !!last, holds.patience(), signal);
    if (last?.failure) throw last.failure.error;
    if (!last?.isReady) throw new TypeError("`transaction` must call `run`, and wait for it");
    ending = last.ending!;
  } catch (thrown) {
    // If the kit's own commit has failed, it is not `execute` that has ended the transaction.
    const error = last?.hasKeptCounters && isEndedEarly(thrown) ? last.failure?.error : thrown;
    // A transaction that was meant to be rolled back keeps nothing, however it ends.
    if (!last?.ending || commits(last.ending) || isEndedEarly(error)) {
      return failureOf(error, last, options, holds);
    }
    ending = last.ending;
  } finally {
    isOver = true;
    last?.ledger?.close?.();
  }
  if (ending instanceof Restart) throw ending;
  return ending;
}

/** Stores the counters that must go up although the attempt has failed, before its locks are free. Never rejects. */
async function finishFailed(
  run: Run<unknown>,
  cause: unknown,
  report: (error: unknown) => void,
): Promise<void> {
  const { ledger, counters } = run;
  try {
    await ledger?.finish(undefined, []);
  } catch (error) {
    // The transaction has ended already. SQLite rolls one back after some errors, but `execute` may have committed it.
    if (isEndedEarly(error) && !isEndedEarly(cause) && !isSqliteError(cause)) {
      run.failure = { error: new EndedEarlyError({ cause }) };
    }
    return;
  }
  if (!ledger || !counters?.hasChanges(false)) return;
  try {
    run.hasKeptCounters = true;
    await ledger.commitOnly(await counters.changes(false));
  } catch (error) {
    report(error);
  }
}

/** Waits for a transaction, but gives up if it has not begun when the caller aborts, or after `ms`. */
async function unlessStuck(
  transaction: unknown,
  hasBegun: () => boolean,
  ms: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  if (ms === Infinity && !signal) return void await transaction;
  let stopWaiting = (): void => {};
  const giveUp = sleep(ms, signal, (wake) => stopWaiting = wake);
  const hasEnded = await Promise.race([Promise.resolve(transaction).then(() => true), giveUp]).finally(
    stopWaiting,
  );
  if (hasEnded || hasBegun()) return void await transaction;
  stopIfAborted(signal);
  throw busy("The database is busy with another call");
}

function commits(ending: Ending | Restart): ending is Extract<Ending, { status: "applied" }> {
  return !(ending instanceof Restart) && ending.status === "applied";
}

/** Whether an error says that `execute` ended the transaction by itself. */
export function isEndedEarly(error: unknown): boolean {
  return error instanceof EndedEarlyError;
}

/** Says what became of a write whose transaction has thrown. */
function failureOf<T extends Ending>(
  error: unknown,
  { ending, isReady, hasEntries, cutOffBy }: Run<T> = {},
  { report }: ScopeOptions,
  { usesLeases }: Holds,
): Failure<T> {
  const step = isReady ? "commit" : "transaction";
  if (hasEntries && isEndedEarly(error)) return { status: "unknown", error, step };

  const state = sqlStateOf(error) ?? "";
  const hasTimedOut = state === IDLE_TIMEOUT || sqlStateOf(cutOffBy) === IDLE_TIMEOUT;
  if (isReady && !hasTimedOut && !COMMIT_REFUSED.test(state)) {
    return { status: "unknown", error, step, attempted: ending as Failure<T>["attempted"] };
  }

  const isLost = hasTimedOut || !!cutOffBy;
  // A transaction that could not begin, or could not take its entries, is this write's way to the ledger.
  if (ChatKitError.is(error) || !isLost && (hasEntries || usesLeases)) {
    return { status: "refused", error, step };
  }
  if (!cutOffBy) report(error);
  return { status: "refused", error: isLost ? lockLost() : ledgerUnavailable(error), step };
}
