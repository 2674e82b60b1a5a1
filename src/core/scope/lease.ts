import { andThen, type Awaitable } from "../../base/awaitable.ts";
import { type Stopwatch, stopwatch, type Timer, timerDelay, unref } from "../../base/timers.ts";
import type { Claim } from "./claim.ts";
import type { KeyAnswer } from "../storage/ledger.ts";
import { type Ending, MAX_RETRY_MS, type OnFailure, retry, waitBriefly } from "./retry.ts";

/** The callbacks for when something goes wrong with a lease. */
export interface LeaseListener {
  /** Another call may now hold the entry. This is called only once. */
  onLost(error: Error): void;
  /** The ledger failed in a way that need not fail the call. */
  onError(error: unknown): void;
}

/** An entry of the ledger that this process holds, and renews until it has given it up. */
export class Lease {
  readonly #claim: Claim;
  readonly #listener: LeaseListener;
  #age: Stopwatch;
  #timer: Timer | undefined;
  #renewal: AbortController | undefined;
  #isRefused = false;
  #hasWarned = false;
  #ending = false;

  constructor(claim: Claim, age: Stopwatch, listener: LeaseListener) {
    this.#claim = claim;
    this.#age = age;
    this.#listener = listener;
    this.#scheduleRenewal();
  }

  /** Whether the entry is sure to be held. After a late renewal it is again, since nobody else can have had it. */
  isHeld(): boolean {
    if (this.#isRefused) return false;
    const hasExpired = this.#age() >= this.#claim.ledger.leaseMs;
    if (hasExpired) this.#warn("it could not be renewed in time");
    return !hasExpired;
  }

  /**
   * Gives the entry up, and leaves `answer` in it if there is one. With `after`, it keeps the entry until that has
   * settled, and does not wait for that. It never rejects.
   */
  end(answer?: KeyAnswer, after?: Promise<void>): Awaitable<Ending> {
    this.isHeld(); // reports a lease that ran out while the event loop was blocked
    this.#ending = true;
    unref(this.#timer);
    if (after) return { retrying: after.then(async () => (await this.end(answer)).retrying) };
    return waitBriefly(
      (onFailure) => answer === undefined ? this.#release(onFailure) : this.#store(answer, onFailure),
      this.#listener.onError,
      () => this.#close(),
    );
  }

  #release(onFailure: OnFailure): Awaitable<void> {
    const { ledger, name, holder } = this.#claim;
    this.#stopRenewing();
    // After a lease, the entry has expired by itself.
    const timeoutMs = Math.min(ledger.leaseMs, MAX_RETRY_MS);
    return retry(ledger, () => ledger.release(name, holder), { timeoutMs, inBackground: true, onFailure });
  }

  /** Without its answer a retry would execute again, so this keeps trying for as long as the key would live. */
  #store(
    { answer, ttlMs }: KeyAnswer,
    onFailure: OnFailure,
  ): Awaitable<void> {
    const { ledger, name, holder, owner } = this.#claim;
    const complete = (): Awaitable<boolean> => ledger.complete(name, holder, answer, ttlMs);
    let attempts = 0;
    // A refusal may mean that an earlier attempt got through, or that the entry expired and nobody took it.
    const afterRefusal = async (): Promise<boolean> => {
      if (attempts === 1 && this.isHeld()) return false;
      const found = await ledger.acquire(name, holder, owner);
      return found.status === "answered" ? found.answer === answer : await complete();
    };
    const attempt = (): Awaitable<boolean> => {
      attempts++;
      return andThen(complete(), (stored) => stored || afterRefusal());
    };
    return andThen(
      retry(ledger, attempt, { timeoutMs: ttlMs, inBackground: true, onFailure }),
      (stored) => {
        if (!stored) this.#listener.onError(new Error("An answer was lost: its key's lease had run out"));
      },
    );
  }

  #close(): void {
    this.#stopRenewing();
    this.#claim.close();
  }

  /** A renewal comes early, so that most of a lease is left for an outage that begins just before it. */
  #scheduleRenewal(): void {
    const { leaseMs } = this.#claim.ledger;
    if (leaseMs === Infinity) return;
    this.#timer = setTimeout(() => this.#renew(), timerDelay(Math.max(leaseMs / 10 - this.#age(), 0)));
    if (this.#ending) unref(this.#timer);
  }

  async #renew(): Promise<void> {
    const { ledger, name, holder } = this.#claim;
    const isHeld = this.isHeld();
    if (!isHeld && this.#ending) return;
    const { signal } = this.#renewal = new AbortController();
    async function attempt(): Promise<Stopwatch | false> {
      const age = stopwatch();
      return await ledger.renew(name, holder) && age;
    }
    try {
      const age = await retry(ledger, attempt, {
        timeoutMs: isHeld ? ledger.leaseMs - this.#age() : ledger.leaseMs,
        signal,
        inBackground: true,
        onFailure: (error, failures) => failures === 1 && isHeld && this.#listener.onError(error),
      });
      if (signal.aborted) return;
      if (!age) {
        this.#isRefused = true;
        return this.#warn("the ledger refused to renew it");
      }
      this.#age = age;
    } catch {
      if (signal.aborted) return;
    }
    this.#scheduleRenewal();
  }

  #stopRenewing(): void {
    clearTimeout(this.#timer);
    this.#renewal?.abort();
  }

  #warn(reason: string): void {
    // A renewal is also refused once the answer is stored, so `#store` reports what matters by then.
    if (this.#hasWarned || this.#ending) return;
    this.#hasWarned = true;
    const entry = this.#claim.name.startsWith("lock:") ? "a record's lock" : "an idempotency key";
    this.#listener.onLost(new Error(`The lease on ${entry} was lost: ${reason}`));
  }
}
