import { busy } from "../../contract/error.ts";
import { sleep, stopwatch } from "../../base/timers.ts";
import type { Acquisition, JoinedLedger, KeyAnswer } from "../storage/ledger.ts";
import type { Locks, ScopeOptions } from "./attempt.ts";
import { Claim } from "./claim.ts";
import { Lease } from "./lease.ts";
import { MAX_POLL_MS } from "./lock-fairness.ts";
import type { Turn } from "./lock-queue.ts";
import { ledgerUnavailable, stopIfAborted } from "./refusals.ts";
import { Restart } from "./restart.ts";

/** How many times a call takes a new set of locks because the last one was out of date. */
const MAX_ROUNDS = 20;

/** A lock or a key that a call wants. */
interface Entry {
  readonly name: string;
  /** What the caller is told if the wait for it ends. */
  readonly whenBusy: string;
  readonly turn: Turn;
  claim?: Claim;
  lease?: Lease;
  /** When the call last asked the ledger for it. */
  asked?: number;
}

/**
 * The key and the locks of one write. For each of them, the write first gets its turn in this process. Then it
 * takes a lease, or its transaction takes the entry anew in each attempt.
 */
export class Holds {
  /** The answer that the key has already. */
  answer: string | undefined;
  /** Whether the entries are held by leases, because there is no transaction or the ledger can't join it. */
  usesLeases: boolean;
  /** The stored values of the counters that have been read under these locks. */
  counters: Map<string, number> = new Map();
  /** Work that is still going on, before which no lease may be given up. */
  unfinished: Promise<void> | undefined;
  /** Is called when a lease may have been lost. */
  onLost: (() => void) | undefined;
  readonly #options: ScopeOptions;
  #key: Entry | undefined;
  #wanted: Locks;
  #locks: Entry[] | undefined;
  /**
   * A call waits for a lock only after it has loaded the record, so that a caller who can't see the record does not
   * learn that it is busy. Until then, a busy lock gives the call one attempt with no locks.
   */
  #progress: "new" | "found busy" | "loaded" = "new";
  #deadline: number | undefined;
  #polls = 0;
  #rounds = 0;

  constructor(options: ScopeOptions) {
    const { queue, key, locks, transaction } = options;
    this.#options = options;
    this.usesLeases = !transaction || !queue.ledger.within;
    this.#wanted = locks;
    this.#key = key && this.#join(key.name, "A call with this idempotency key is still running");
  }

  /** Waits for all that the next attempt needs before its transaction begins. The key comes before any lock. */
  async take(): Promise<void> {
    if (this.#key) await this.#take(this.#key);
    if (this.answer !== undefined || this.#progress === "found busy") return;
    // Locks are taken in the order of their names, so no two calls deadlock. A place in a lock's queue blocks others
    // as the lock does, so a call joins a queue only when it has the locks before it.
    const locks = this.#locks ??= [];
    for (const [index, [name, record]] of [...this.#wanted].sort(([a], [b]) => a < b ? -1 : 1).entries()) {
      locks[index] ??= this.#join(name, `Another change to ${record} is still running`);
      if (!await this.#take(locks[index])) return;
    }
  }

  /** Takes the entries for a transaction, and ends the attempt unless it gets them all. */
  async takeWithin(ledger: JoinedLedger, onCutOff: (error: unknown) => void): Promise<void> {
    const [key, { counters }] = [this.#key && this.#options.key, this.#options];
    const entries = [...this.#key ? [this.#key] : [], ...this.#held()];
    this.counters = new Map();
    if (!entries.length) return;
    const found = await ledger.acquire(
      { key, locks: this.#held().map(({ name }) => name), counters },
      onCutOff,
    );
    if (found.status === "acquired") {
      return counters.forEach((name, index) => this.counters.set(name, found.counters[index]));
    }
    const missed = entries.find(({ name }) => "name" in found && name === found.name) ?? entries[0];
    throw new Restart(() => this.#missed(missed, found));
  }

  /** Whether the attempt has every lock that the call wants. */
  get hasAll(): boolean {
    return this.answer === undefined && this.#progress !== "found busy";
  }

  /** Whether the attempt has this lock. */
  has(lock: string): boolean {
    return this.#held().some(({ name }) => name === lock);
  }

  /** Ends the attempt unless it has all of these locks. The caller has loaded their records. */
  require(locks: Locks): void {
    const hasAll = [...locks.keys()].every((name) => this.has(name));
    this.#progress = "loaded";
    if (!hasAll) throw new Restart(() => this.#want(locks));
  }

  /** Whether a lease has run out. */
  isLost(): boolean {
    return [this.#key, ...this.#locks ?? []].some((entry) => entry?.lease?.isHeld() === false);
  }

  /**
   * How long the next attempt may wait for its transaction to begin. That is part of the wait for a lock if the lock
   * is busy, since its holder may have the only connection.
   */
  patience(): number {
    return this.#progress === "found busy" ? Math.max(this.#timeLeft(), MAX_POLL_MS) : Infinity;
  }

  /** Starts the time for waiting again, after work that was no waiting. */
  resetDeadline(): void {
    this.#deadline = undefined;
  }

  /** Gives up the key, and leaves `answer` in it if it is held by a lease. Never rejects. */
  async releaseKey(answer?: KeyAnswer): Promise<void> {
    const key = this.#key;
    this.#key = undefined;
    if (key) await this.#release(key, answer);
  }

  /** Gives up every lock. Never rejects. */
  async releaseLocks(): Promise<void> {
    const locks = this.#locks ?? [];
    this.#locks = undefined;
    this.counters = new Map();
    await Promise.all(locks.map((lock) => this.#release(lock)));
  }

  #held(): Entry[] {
    return this.#progress === "found busy" ? [] : this.#locks ?? [];
  }

  #join(name: string, whenBusy: string): Entry {
    return { name, whenBusy, turn: this.#options.queue.join(name) };
  }

  async #want(locks: Locks): Promise<void> {
    if (++this.#rounds > MAX_ROUNDS) throw busy("The records that this change needs keep changing");
    const isSame = locks.size === this.#wanted.size &&
      [...locks.keys()].every((name) => this.#wanted.has(name));
    this.#wanted = locks;
    // A call that needs what it guessed keeps its place in the queue.
    if (!isSame) await this.releaseLocks();
  }

  /** Gets an entry's turn, and its lease if leases are used. Returns false if the attempt goes on without it. */
  async #take(entry: Entry): Promise<boolean> {
    const { queue } = this.#options;
    while (!entry.lease) {
      const answer = queue.unstored.get(entry.name);
      let found: Acquisition | undefined = answer === undefined
        ? { status: "held" }
        : { status: "answered", answer };
      if (answer === undefined && entry.turn.isFirst) {
        const delay = queue.fairness?.delayFor(entry.name) ?? 0;
        if (delay > 0) await sleep(delay);
        entry.asked = performance.now();
        if (!this.usesLeases) return true;
        found = await this.#askForLease(entry);
        if (!found) return false;
      }
      if (found.status !== "acquired" && !await this.#missed(entry, found)) return false;
    }
    return true;
  }

  /** Asks the ledger once. Returns undefined if the ledger fails, and the write may go on without its key. */
  async #askForLease(entry: Entry): Promise<Acquisition | undefined> {
    const { queue, signal, report } = this.#options;
    const key = entry === this.#key ? this.#options.key : undefined;
    entry.claim ??= new Claim(queue.ledger, entry.name, key?.owner());
    entry.turn.asking = stopwatch();
    try {
      const { found, age } = await entry.claim.ask(signal);
      const onLost = (error: Error): void => {
        report(error);
        this.onLost?.();
      };
      if (found.status === "acquired") entry.lease = new Lease(entry.claim, age, { onError: report, onLost });
      return found;
    } catch (error) {
      stopIfAborted(signal);
      report(error);
      if (!key?.isOptional(error)) throw ledgerUnavailable(error);
      await this.releaseKey();
    } finally {
      entry.turn.asking = undefined;
    }
  }

  /** Deals with an entry that the call did not get. Returns true if it has waited, and should ask again. */
  async #missed(entry: Entry, found: Acquisition): Promise<boolean> {
    if (found.status === "answered") {
      this.answer = found.answer;
      await Promise.all([this.releaseKey(), this.releaseLocks()]);
      return false;
    }
    if (entry !== this.#key && this.#progress !== "loaded") {
      this.#progress = "found busy";
      return false;
    }
    await this.#wait(entry);
    return true;
  }

  #timeLeft(): number {
    return (this.#deadline ??= performance.now() + this.#options.lockTimeoutMs) - performance.now();
  }

  async #wait({ turn, whenBusy, asked }: Entry): Promise<void> {
    const { signal, report } = this.#options;
    const left = this.#timeLeft();
    if (left <= 0) {
      if (!turn.isLedgerSilent) throw busy(whenBusy);
      report(new Error("The ledger is not answering"));
      throw ledgerUnavailable(undefined);
    }
    // Another process sends no word when it lets go, so the first in line polls. The rest are woken.
    if (asked !== undefined) await turn.wait(Math.min(left, pollDelay(this.#polls++)), signal);
    else if (!turn.isFirst) await turn.wait(left, signal);
    stopIfAborted(signal);
  }

  async #release({ name, turn, claim, lease, asked }: Entry, answer?: KeyAnswer): Promise<void> {
    const { queue, waitUntil } = this.#options;
    if (!lease) claim?.abandon();
    const { retrying } = await lease?.end(answer, this.unfinished) ?? {};
    if (retrying) waitUntil?.(retrying);
    if (retrying && answer) {
      queue.unstored.set(name, answer.answer);
      retrying.then(() => queue.unstored.delete(name));
    }
    if (asked !== undefined && name.startsWith("lock:")) queue.fairness?.released(name, asked);
    turn.leave();
  }
}

/** It grows from a few milliseconds, and is random so that two processes don't poll in step. */
function pollDelay(polls: number): number {
  return Math.min(10 * 2 ** polls, MAX_POLL_MS) * (1 + Math.random()) / 2;
}
