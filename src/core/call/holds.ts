import { cancelled, ChatKitError } from "../contract/error.ts";
import type { Hold, Waiter, WaitResult } from "../once/ledger-queue.ts";
import { LedgerFullError } from "../once/ledger.ts";
import type { Call } from "./call.ts";

const LOCK_TIMEOUT_MS = 10_000;

/** The entries of the ledger that one call holds: its idempotency key, and the locks of its records. */
export class Holds {
  key: Hold | undefined;
  /** By the entry's name. */
  readonly locks: Map<string, Hold> = new Map();
  /** Is told when one of them may have been lost. */
  onLost: (() => void) | undefined;
  readonly #call: Call;
  #deadline: number | undefined;

  constructor(call: Call) {
    this.#call = call;
  }

  /** Waits for an entry. A call's waits share one deadline. */
  waitFor(name: string, waiter: Pick<Waiter, "owner" | "beforeWaiting">): Promise<WaitResult> {
    const { runtime: { queue, hooks }, options: { signal, waitUntil }, trace } = this.#call;
    return queue.waitFor(name, {
      ...waiter,
      deadline: this.#deadline ??= performance.now() + (hooks.lockTimeoutMs ?? LOCK_TIMEOUT_MS),
      signal,
      waitUntil,
      onLost: () => this.onLost?.(),
      onError: (error) => trace.report(error, "ledger"),
    });
  }

  /** Whether the call is sure to have all that it took. */
  areHeld(): boolean {
    for (const lock of this.locks.values()) if (!lock.isHeld()) return false;
    return this.key?.isHeld() ?? true;
  }

  /** Gives up every lock. Never rejects. */
  async unlock(): Promise<void> {
    const locks = [...this.locks.values()];
    this.locks.clear();
    await Promise.all(locks.map((lock) => lock.end()));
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
