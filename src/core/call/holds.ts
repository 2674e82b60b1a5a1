import { cancelled, ChatKitError } from "../../contract/error.ts";
import type { Hold, Waiter, WaitResult } from "../scope/ledger-queue.ts";
import { LedgerFullError } from "../storage/ledger.ts";
import type { Call } from "./call.ts";

const LOCK_TIMEOUT_MS = 10_000;

type WaitOptions = Pick<Waiter, "owner" | "beforeWaiting">;

/** The entries of the ledger that one call holds: its idempotency key, and the locks of its records. */
export class Holds {
  key: Hold | undefined;
  /** By the entry's name. */
  readonly locks: Map<string, Hold> = new Map();
  /** Is called when one of the entries may have been lost. */
  onLost: (() => void) | undefined;
  readonly #call: Call;
  #deadline: number | undefined;
  #willBeProved: boolean;
  #isBroken = false;
  #doubts: unknown[] = [];

  /**
   * If `willBeProved`, a transaction will check the entries in the ledger, so a late renewal does not yet
   * fail the call.
   */
  constructor(call: Call, willBeProved = false) {
    this.#call = call;
    this.#willBeProved = willBeProved;
  }

  /** The key, and then the locks. */
  get all(): Hold[] {
    return this.key ? [this.key, ...this.locks.values()] : [...this.locks.values()];
  }

  /** Waits for an entry. A call's waits share one deadline. */
  waitFor(name: string, options: WaitOptions): Promise<WaitResult> {
    return this.#call.runtime.queue.waitFor(name, this.#waiter(options));
  }

  /** Waits for a key. Where the ledger can, it takes `lock` in the same round trip if both are free. */
  async waitForKey(name: string, owner: string, lock?: string): Promise<WaitResult> {
    const both = lock && this.#call.runtime.queue.takeBoth(name, lock, this.#waiter({ owner }));
    if (both) {
      const [key, locked] = await both;
      if (locked.status === "acquired") this.locks.set(lock, locked.hold);
      // Whoever has the key may be waiting for this lock.
      if (key.status !== "acquired") await this.unlock();
      if (key.status !== "held") return key;
    }
    return await this.waitFor(name, { owner });
  }

  /** Whether the call has all that it took, as far as it can tell. */
  areHeld(): boolean {
    return !this.#isBroken && (this.#willBeProved || this.all.every((hold) => hold.isHeld()));
  }

  /** Notes that no transaction will check the entries, so from now on an expired lease counts as lost. */
  relyOnLeases(): void {
    this.#willBeProved = false;
    if (!this.areHeld()) this.#doubts.splice(0).forEach((error) => this.#call.trace.report(error, "ledger"));
  }

  /** Notes that the entries are lost for certain, as when their transaction has been cut off. */
  break(error: unknown): void {
    if (this.#isBroken) return;
    this.#isBroken = true;
    this.#call.trace.report(error, "ledger");
    this.onLost?.();
  }

  /** Gives up every lock. Never rejects. */
  async unlock(): Promise<void> {
    const locks = [...this.locks.values()];
    this.locks.clear();
    await Promise.all(locks.map((lock) => lock.end()));
  }

  #waiter(options: WaitOptions): Waiter {
    const { runtime: { hooks }, options: { signal, waitUntil }, trace } = this.#call;
    return {
      ...options,
      deadline: this.#deadline ??= performance.now() + (hooks.lockTimeoutMs ?? LOCK_TIMEOUT_MS),
      signal,
      waitUntil,
      onError: (error) => trace.report(error, "ledger"),
      onLost: (error) => {
        if (this.#willBeProved) return void this.#doubts.push(error);
        trace.report(error, "ledger");
        this.onLost?.();
      },
    };
  }
}

/** Ends a call whose caller has given up, or that is no longer sure of its locks or its key. */
export function stopIfAborted({ options }: Call, holds?: Holds): void {
  if (options.signal?.aborted) throw cancelled();
  if (holds && !holds.areHeld()) throw leaseLost();
}

/** Why a call stops, or its signal aborts, when a lease has run out. */
export function leaseLost(): ChatKitError {
  return new ChatKitError("UNAVAILABLE", "The call lost its lock. Read the record before you try again.", {
    kind: "lease_lost",
  });
}

/** Reports a failure of the ledger, and returns the refusal of the call that needed it. */
export function ledgerFailure(call: Call, error: unknown): ChatKitError {
  stopIfAborted(call);
  call.trace.report(error, "ledger");
  const message = error instanceof LedgerFullError
    ? "There is no room for another idempotency key, and nothing was changed. Room is freed as keys expire, " +
      "24 hours after their use."
    : "Writes are unavailable, and nothing was changed. Try again shortly.";
  return new ChatKitError("UNAVAILABLE", message, { kind: "ledger" });
}

/** The refusal of a call that stopped waiting. */
export function busy(call: Call, reason: string): ChatKitError {
  stopIfAborted(call);
  return new ChatKitError("CONFLICT", `${reason}. Try again shortly.`, { kind: "busy" });
}
