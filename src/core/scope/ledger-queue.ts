import { sleep, type Stopwatch, stopwatch } from "../../base/timers.ts";
import { Claim } from "./claim.ts";
import { type Ending, Lease, type LeaseListener } from "./lease.ts";
import { ACQUIRE_BOTH, type BatchingLedger, type HeldEntry, type Ledger } from "../storage/ledger.ts";
import { LockFairness, MAX_POLL_MS } from "./lock-fairness.ts";

/** A call that wants an entry of the ledger. */
export interface Waiter extends LeaseListener {
  /** When to stop waiting, by `performance.now()`. */
  deadline: number;
  signal?: AbortSignal;
  /** Whose idempotency key the entry is. */
  owner?: string;
  /** Runs once, on finding the entry taken. It may throw, or answer false, to leave without waiting. */
  beforeWaiting?(): Promise<boolean>;
  /** Is given the retries that go on after the entry's `end` has resolved. */
  waitUntil?(work: Promise<unknown>): void;
}

/** An entry that a call holds. */
export interface Hold extends Pick<Lease, "isHeld" | "pause" | "resume" | "markEnded"> {
  readonly entry: HeldEntry;
  /** Gives the entry up, and leaves `answer` in it if there is one. Never rejects. */
  end(answer?: string): Promise<void>;
}

/** How a wait ended. */
export type WaitResult =
  | { status: "acquired"; hold: Hold }
  | { status: "answered"; answer: string }
  | { status: "held" }
  | { status: "failed"; error: unknown };

/** A waiter's place in the queue for one entry. */
interface Place {
  wake?(): void;
  /** How long it has been waiting for the ledger to reply, while it is. */
  asking?: Stopwatch;
}

const SLOW_REPLY_MS = 1000;

/** Queues this process's calls by entry, in order of arrival, so that only the first asks the ledger. */
export class LedgerQueue {
  readonly ledger: BatchingLedger;
  readonly #queues = new Map<string, Set<Place>>();
  /** Answers that the ledger has not taken yet. Until it has, this process answers repeats from here. */
  readonly #unstored = new Map<string, string>();
  readonly #fairness: LockFairness | undefined;

  /** `shared` says whether other kits may use the same ledger. */
  constructor(ledger: Ledger, shared: boolean) {
    this.ledger = ledger;
    this.#fairness = shared ? new LockFairness() : undefined;
  }

  /** Waits for an entry, or for its answer. It rejects only where `beforeWaiting` does. */
  waitFor(name: string, waiter: Waiter): Promise<WaitResult> {
    return this.#wait(new Claim(this.ledger, name, waiter.owner), waiter);
  }

  /**
   * Asks once for a key and a lock together. Undefined where the ledger can't, or this process has a wait for
   * either.
   */
  takeBoth(keyName: string, lockName: string, waiter: Waiter): Promise<[WaitResult, WaitResult]> | undefined {
    const isBusy = this.#queues.has(keyName) || this.#queues.has(lockName) || this.#unstored.has(keyName) ||
      this.#fairness?.isDue(lockName);
    if (!this.ledger[ACQUIRE_BOTH] || isBusy || waiter.signal?.aborted) return undefined;
    const [key, lock] = [new Claim(this.ledger, keyName, waiter.owner), new Claim(this.ledger, lockName)];
    const replies = this.ledger[ACQUIRE_BOTH](key, lock);
    key.adopt(replies.then(([reply]) => reply));
    lock.adopt(replies.then(([, reply]) => reply));
    const once = { ...waiter, deadline: 0 };
    return Promise.all([this.#wait(key, once), this.#wait(lock, once)]);
  }

  async #wait(claim: Claim, waiter: Waiter): Promise<WaitResult> {
    const { name } = claim;
    const { signal, deadline } = waiter;
    const place: Place = {};
    const queue = this.#queues.get(name) ?? new Set();
    this.#queues.set(name, queue.add(place));

    let result: WaitResult = { status: "held" };
    try {
      for (let tries = 0; !signal?.aborted; tries++) {
        const asks = firstOf(queue) === place;
        if (asks) result = await this.#ask(claim, place, waiter);
        if (result.status !== "held") break;
        if (tries === 0 && await waiter.beforeWaiting?.() === false) break;

        const left = deadline - performance.now();
        if (left <= 0) {
          const isSilent = (firstOf(queue).asking?.() ?? 0) > SLOW_REPLY_MS;
          return isSilent ? { status: "failed", error: new Error("The ledger is not answering") } : result;
        }
        // Another process sends no word when it lets go, so the first in line polls. The rest are woken.
        const wait = asks ? Math.min(left, pollDelay(tries)) : left;
        if (asks || firstOf(queue) !== place) await sleep(wait, signal, (wake) => place.wake = wake);
      }
      return result;
    } finally {
      if (result.status !== "acquired") {
        claim.abandon();
        this.#leave(name, place);
      }
    }
  }

  async #ask(claim: Claim, place: Place, waiter: Waiter): Promise<WaitResult> {
    const answer = this.#unstored.get(claim.name);
    if (answer !== undefined) return { status: "answered", answer };
    const delay = this.#fairness?.delayFor(claim.name) ?? 0;
    if (delay > 0) await sleep(delay);

    const asked = performance.now();
    place.asking = stopwatch();
    try {
      const { found, age } = await claim.ask(waiter.signal);
      if (found.status !== "acquired") return found;
      return {
        status: "acquired",
        hold: this.#holdOf(claim, new Lease(claim, age, waiter), place, waiter, asked),
      };
    } catch (error) {
      return { status: "failed", error };
    } finally {
      place.asking = undefined;
    }
  }

  #holdOf({ name, holder }: Claim, lease: Lease, place: Place, waiter: Waiter, asked: number): Hold {
    let hasEnded = false;
    return {
      entry: { name, holder },
      isHeld: () => hasEnded || lease.isHeld(),
      pause: () => lease.pause(),
      resume: (age) => lease.resume(age),
      markEnded(): void {
        hasEnded = true;
        lease.markEnded();
      },
      end: async (answer) => {
        const { retrying } = hasEnded ? {} as Ending : await lease.end(answer);
        if (retrying) this.#finishLater(name, answer, retrying, waiter);
        if (name.startsWith("lock:")) this.#fairness?.released(name, asked);
        this.#leave(name, place);
      },
    };
  }

  #finishLater(name: string, answer: string | undefined, retrying: Promise<void>, waiter: Waiter): void {
    waiter.waitUntil?.(retrying);
    if (answer === undefined) return;
    this.#unstored.set(name, answer);
    retrying.then(() => this.#unstored.delete(name));
  }

  #leave(name: string, place: Place): void {
    const queue = this.#queues.get(name)!;
    const wasFirst = firstOf(queue) === place;
    queue.delete(place);
    if (!queue.size) this.#queues.delete(name);
    else if (wasFirst) firstOf(queue).wake?.();
  }
}

function firstOf(queue: Set<Place>): Place {
  return queue.values().next().value!;
}

/** It grows from a few milliseconds, and is random so that two processes don't poll in step. */
function pollDelay(tries: number): number {
  return Math.min(10 * 2 ** tries, MAX_POLL_MS) * (1 + Math.random()) / 2;
}
