import type { Call } from "../call.ts";
import { cancelled, ChatKitError } from "../contract/error.ts";

/** Ends a call whose caller has given up, or that is no longer sure of its lock or key. */
export function stopIfAborted(call: Call): void {
  if (call.options.signal?.aborted) throw cancelled();
  if (!holdsLeases(call)) throw leaseLost();
}

/** Whether the call still has the lock and the key that it took. */
export function holdsLeases({ lock, key }: Call): boolean {
  return (lock?.isHeld() ?? true) && (key?.isHeld() ?? true);
}

/** Why a call stops, or its signal aborts, when a lease has run out. */
export function leaseLost(): ChatKitError {
  return new ChatKitError("UNAVAILABLE", "The call lost its lock. Read the record before you try again.", {
    kind: "lease_lost",
  });
}
