import { sleep } from "../../base/timers.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { JoinedLedger } from "../storage/ledger.ts";
import { EndedEarlyError, type InsideTransaction, sqlStateOf } from "../storage/transaction.ts";
import { type Ending, type Failure, Restart, type ScopeOptions } from "./attempt.ts";
import type { Holds } from "./holds.ts";
import { busy, ledgerUnavailable, lockLost, stopIfAborted } from "./refusals.ts";

/** PostgreSQL's code for a session that it ended for staying idle in a transaction. */
const IDLE_TIMEOUT = "25P03";

/** The codes of a refused commit: a constraint, a trigger's exception, or a rollback that is known to have happened. */
const COMMIT_REFUSED = /^(23|P0|40(?!003))/;

/** One call of `run` by the author's `transaction`. */
interface Run<T> {
  ledger?: JoinedLedger;
  /** Whether the transaction has the call's key and locks, or needs none. */
  hasEntries?: boolean;
  /** The error that ended the transaction's connection. */
  cutOffBy?: unknown;
  /** What the attempt returned, or the restart that it asked for. */
  ending?: T | Restart;
  /** Whether only the commit is left. */
  isReady?: boolean;
  failure?: { error: unknown };
}

/** Runs one attempt inside the author's transaction, and commits it if it is `applied`. Throws only a `Restart`. */
export async function inTransaction<T extends Ending>(
  options: ScopeOptions,
  holds: Holds,
  work: (inside: InsideTransaction, isCutOff: () => boolean) => Promise<T>,
): Promise<T | Failure<T>> {
  const { queue, key, transaction, signal, report } = options;
  let last: Run<T> | undefined;
  let isOver = false;

  async function attempt(current: Run<T>, inside: InsideTransaction): Promise<T> {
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
    return await work(inside, () => !!current.cutOffBy);
  }

  async function run(inside: InsideTransaction): Promise<void> {
    if (isOver) throw new TypeError("`transaction` called `run` after it had returned; return its promise");
    last?.ledger?.close?.();
    const current: Run<T> = last = {};
    try {
      const ending = current.ending = await attempt(current, inside).catch((error) => {
        if (error instanceof Restart) return error;
        throw error;
      });
      if (!commits(ending)) throw ending instanceof Restart ? ending : new Restart(() => {});
      if (current.cutOffBy || holds.isLost()) throw lockLost();
      const answer = "answer" in ending ? ending.answer : undefined;
      await current.ledger?.finish(key && answer !== undefined ? { ...key, answer } : undefined);
      current.isReady = true;
    } catch (error) {
      current.failure = { error };
      try {
        await current.ledger?.finish(undefined);
      } catch {
        // The first error says more, and the transaction is rolled back anyway.
      }
      throw error;
    }
  }

  let ending: T | Restart;
  try {
    await unlessStuck(transaction?.(run), () => !!last, holds.patience(), signal);
    if (last?.failure) throw last.failure.error;
    if (!last?.isReady) throw new TypeError("`transaction` must call `run`, and wait for it");
    ending = last.ending!;
  } catch (error) {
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

function commits(ending: Ending | Restart): boolean {
  return ending instanceof Restart ? ending.commits : ending.status === "applied";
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
  if (isReady && !(ending instanceof Restart) && !hasTimedOut && !COMMIT_REFUSED.test(state)) {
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
