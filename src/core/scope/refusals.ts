import { cancelled, ChatKitError } from "../../contract/error.ts";
import { LedgerFullError } from "../storage/ledger.ts";

/** Ends a call whose caller has given up. */
export function stopIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw cancelled();
}

/** Why a call stops, or its signal aborts, when it is no longer sure of its locks or its key. */
export function lockLost(): ChatKitError {
  return new ChatKitError("UNAVAILABLE", "The call lost its lock. Read the record before you try again.", {
    kind: "lease_lost",
  });
}

/** The refusal of a write that needs the ledger, after the ledger has failed with this error. */
export function ledgerUnavailable(error: unknown): ChatKitError {
  const message = error instanceof LedgerFullError
    ? "There is no room for another idempotency key, and nothing was changed. Room is freed as keys expire."
    : "Writes are unavailable, and nothing was changed. Try again shortly.";
  return new ChatKitError("UNAVAILABLE", message, { kind: "ledger" });
}
