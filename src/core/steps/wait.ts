import type { Call } from "../call.ts";
import { ChatKitError } from "../contract/error.ts";
import type { Waiter, WaitResult } from "../once/ledger-queue.ts";
import { LedgerFullError } from "../once/ledger.ts";
import { leaseLost, stopIfAborted } from "./abort.ts";

const LOCK_TIMEOUT_MS = 10_000;

/** Waits for an entry of the ledger. A call's waits share one deadline. */
export function waitFor(
  call: Call,
  name: string,
  options: Pick<Waiter, "owner" | "beforeWaiting">,
): Promise<WaitResult> {
  const { queue, hooks } = call.runtime;
  return queue.waitFor(name, {
    ...options,
    deadline: call.deadline ??= performance.now() + (hooks.lockTimeoutMs ?? LOCK_TIMEOUT_MS),
    signal: call.options.signal,
    waitUntil: call.options.waitUntil,
    onLost: () => call.controller?.abort(leaseLost()),
    onError: (error) => call.report(error, "ledger"),
  });
}

/** Reports a failure of the ledger, and returns the refusal of the call that needed it. */
export function ledgerFailure(call: Call, error: unknown): ChatKitError {
  stopIfAborted(call);
  call.report(error, "ledger");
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
