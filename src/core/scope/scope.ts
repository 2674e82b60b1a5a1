import type { Awaitable } from "../../base/awaitable.ts";
import type { JoinedLedger } from "../storage/ledger.ts";
import type { InsideTransaction } from "../storage/transaction.ts";
import type { Attempt, Ending, Failure, ScopeOptions } from "./attempt.ts";
import { Counters } from "./counters.ts";
import { Holds } from "./holds.ts";
import { ledgerUnavailable, stopIfAborted } from "./refusals.ts";
import { remember } from "./remember.ts";
import { Restart } from "./restart.ts";
import { MAX_RETRY_MS, retry, waitBriefly } from "./retry.ts";
import { inTransaction, isEndedEarly } from "./transaction.ts";

/**
 * Keeps other calls away from one write's records and key, and says whether the write was made. If the write has a
 * transaction that the ledger joins, that transaction holds the locks and stores the key's answer. Otherwise leases
 * hold the locks, and the answer is stored afterwards.
 */
export class Scope {
  readonly #options: ScopeOptions;
  readonly #holds: Holds;
  /** The results of the work that runs once for all attempts, by its name. */
  readonly #done = new Map<string, unknown>();
  /** The counters of the latest attempt. */
  #counters: Counters | undefined;

  constructor(options: ScopeOptions) {
    this.#options = options;
    this.#holds = new Holds(options);
  }

  /** Runs attempts until one ends, and then stores its answer or frees the key. Never rejects. */
  async run<T extends Ending>(work: (attempt: Attempt) => Promise<T>): Promise<T | Failure<T>> {
    const outcome = await this.#attemptUntilEnd(work);
    if (this.#holds.usesLeases) await this.#storeCounters(outcome.status === "applied");
    await this.#releaseKey(outcome);
    return outcome;
  }

  /** Lets the next write have the records. Never rejects. */
  close(): Promise<void> {
    return this.#holds.releaseLocks();
  }

  async #attemptUntilEnd<T extends Ending>(work: (attempt: Attempt) => Promise<T>): Promise<T | Failure<T>> {
    const [options, holds] = [this.#options, this.#holds];
    for (let restart: Restart | undefined;;) {
      try {
        if (restart) await restart.prepare();
        stopIfAborted(options.signal);
        await holds.take();
        if (!options.transaction) return await work(this.#attempt());
        if (this.#readsOutside && holds.hasAll) await this.#newCounters().load(options.counters);
        return await inTransaction(options, holds, (inside, run) => this.#attempt(inside, run), work);
      } catch (error) {
        if (!(error instanceof Restart)) return { status: "refused", error, step: "transaction" };
        restart = error;
      }
    }
  }

  #attempt(transaction?: InsideTransaction, run?: { ledger?: JoinedLedger; cutOffBy?: unknown }): Attempt {
    const holds = this.#holds;
    return {
      transaction,
      isJoined: !!run?.ledger,
      answer: holds.answer,
      counters: this.#counters = this.#newCounters(run?.ledger),
      holds: (lock) => holds.has(lock),
      requireLocks: (locks) => holds.require(locks),
      once: (name, work) => this.#once(name, work, !!transaction),
      isLost: () => !!run?.cutOffBy || holds.isLost(),
      onLost: (listener) => holds.onLost = listener,
    };
  }

  /** A SQL ledger that has not joined the transaction may need that transaction's connection, or the last free one. */
  get #readsOutside(): boolean {
    return this.#holds.usesLeases && !!this.#options.transaction && !!this.#options.queue.ledger.within;
  }

  #newCounters(joined?: JoinedLedger): Counters {
    const read = (names: string[]): Awaitable<number[]> =>
      joined ? joined.readCounters(names) : this.#readCounters(names);
    return new Counters(this.#holds.counters, read, !this.#readsOutside);
  }

  async #readCounters(names: string[]): Promise<number[]> {
    const { queue: { ledger }, key, locks, signal, report } = this.#options;
    try {
      return await retry(ledger, () => ledger.readCounters(names), { timeoutMs: ledger.leaseMs, signal });
    } catch (error) {
      stopIfAborted(signal);
      report(error);
      // The two counters of a write with no record belong to its key, and are no more needed than that.
      if (!locks.size && names.length <= 2 && key?.isOptional(error)) return names.map(() => 0);
      throw ledgerUnavailable(error);
    }
  }

  /** The next write must not get a key that this one has ended, so the leases last until the counters are stored. */
  async #storeCounters(isApplied: boolean): Promise<void> {
    const [counters, { queue: { ledger }, waitUntil, report }] = [this.#counters, this.#options];
    this.#counters = undefined;
    if (!counters?.hasChanges(isApplied)) return;
    const { retrying } = await waitBriefly(async (onFailure) => {
      const options = { timeoutMs: MAX_RETRY_MS, inBackground: true, onFailure };
      const changes = await counters.changes(
        isApplied,
        (names) => retry(ledger, () => ledger.readCounters(names), options),
      );
      await retry(ledger, () => ledger.raiseCounters(changes), options);
    }, report);
    this.#holds.unfinished = retrying;
    if (retrying) waitUntil?.(retrying);
  }

  #once<T>(name: string, work: () => Awaitable<T>, isInTransaction: boolean): Awaitable<T> {
    if (this.#done.has(name)) return this.#done.get(name) as T;
    const run = async (): Promise<T> => {
      const result = await work();
      this.#done.set(name, result);
      this.#holds.resetDeadline();
      return result;
    };
    if (isInTransaction) throw new Restart(run);
    return run();
  }

  async #releaseKey(outcome: Ending | Failure<unknown>): Promise<void> {
    const { key, queue, report } = this.#options;
    if (!key) return;
    if (outcome.status === "applied") {
      return await this.#holds.releaseKey(
        outcome.answer === undefined ? undefined : { ...key, answer: outcome.answer },
      );
    }
    if (outcome.status !== "unknown") return await this.#holds.releaseKey();
    // After a commit that got no reply, a ledger that joined it knows whether the write was made, and no other does.
    if (!this.#holds.usesLeases && isEndedEarly(outcome.error)) {
      await Promise.resolve(remember(queue.ledger, key)).catch(report);
    }
    await this.#holds.releaseKey(key);
  }
}
