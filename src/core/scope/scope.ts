import type { Awaitable } from "../../base/awaitable.ts";
import type { InsideTransaction } from "../storage/transaction.ts";
import { type Attempt, type Ending, type Failure, Restart, type ScopeOptions } from "./attempt.ts";
import { Holds } from "./holds.ts";
import { stopIfAborted } from "./refusals.ts";
import { remember } from "./remember.ts";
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

  constructor(options: ScopeOptions) {
    this.#options = options;
    this.#holds = new Holds(options);
  }

  /** Runs attempts until one ends, and then stores its answer or frees the key. Never rejects. */
  async run<T extends Ending>(work: (attempt: Attempt) => Promise<T>): Promise<T | Failure<T>> {
    const outcome = await this.#attemptUntilEnd(work);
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
        if (!options.transaction) return await work(this.#attempt(undefined, () => false));
        return await inTransaction(
          options,
          holds,
          (inside, isCutOff) => work(this.#attempt(inside, isCutOff)),
        );
      } catch (error) {
        if (!(error instanceof Restart)) return { status: "refused", error, step: "transaction" };
        restart = error;
      }
    }
  }

  #attempt(transaction: InsideTransaction | undefined, isCutOff: () => boolean): Attempt {
    const holds = this.#holds;
    return {
      transaction,
      answer: holds.answer,
      holds: (lock) => holds.has(lock),
      requireLocks: (locks) => holds.require(locks),
      once: (name, work) => this.#once(name, work, !!transaction),
      checkpoint(): void {
        if (transaction) throw new Restart(() => {}, true);
      },
      isLost: () => isCutOff() || holds.isLost(),
      onLost: (listener) => holds.onLost = listener,
    };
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
