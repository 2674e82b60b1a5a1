import type { Awaitable } from "../../base/awaitable.ts";
import type { Caller } from "./call.ts";
import type { Step } from "./kit-options.ts";

/**
 * Runs an author's hook that may be async. On a database with one connection, it first waits for any other call's
 * transaction.
 */
export function runHook<T>(
  { runtime, trace, isInside }: Pick<Caller, "runtime" | "trace" | "isInside">,
  step: Step,
  hook: () => Awaitable<T>,
): Awaitable<T> {
  const { transaction } = runtime.hooks;
  if (!transaction?.outside || isInside) return trace.during(step, hook);
  // A cost that was reserved must be settled, however long that waits.
  return trace.during(step, () => transaction.outside!(hook, step === "settle"));
}
