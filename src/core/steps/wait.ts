import type { Call } from "../call.ts";
import { ChatKitError } from "../contract/error.ts";
import type { Admission } from "../once/turnstile.ts";
import { leaseLost, stopIfAborted } from "./abort.ts";

const LOCK_TIMEOUT_MS = 10_000;

/** Waits for an entry of the ledger. A call's waits share one deadline. */
export async function waitFor(
  call: Call,
  name: string,
  beforeWaiting?: () => Promise<boolean>,
): Promise<Admission> {
  const { turnstile, hooks } = call.runtime;
  try {
    return await turnstile(name, {
      deadline: call.deadline ??= performance.now() + (hooks.lockTimeoutMs ?? LOCK_TIMEOUT_MS),
      signal: call.options.signal,
      onLost: () => call.controller?.abort(leaseLost()),
      onError: (error) => call.report(error, "ledger"),
      beforeWaiting: beforeWaiting && (async () => {
        const waits = await beforeWaiting();
        call.step = "ledger";
        return waits;
      }),
    });
  } catch (error) {
    if (call.step !== "ledger") throw error; // from `beforeWaiting`
    stopIfAborted(call);
    call.report(error);
    const message = "Writes are unavailable, and nothing was changed. Try again shortly.";
    throw new ChatKitError("UNAVAILABLE", message, { kind: "ledger" });
  }
}

/** The refusal of a call that stopped waiting. */
export function busy(call: Call, reason: string): ChatKitError {
  stopIfAborted(call);
  return new ChatKitError("CONFLICT", `${reason}. Try again shortly.`, { kind: "busy" });
}
