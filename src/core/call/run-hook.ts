import type { Awaitable } from "../../base/awaitable.ts";
import type { Caller } from "./call.ts";

/** Runs a hook of the author's. On a database with one connection, it waits for another call's transaction to end. */
export function runHook<T>(
  { runtime, unit }: Pick<Caller, "runtime" | "unit">,
  hook: () => Awaitable<T>,
  mustRun = false,
): Awaitable<T> {
  const { transaction } = runtime.hooks;
  // A call with a unit of work is in its transaction, or inside a hook that has had its turn.
  return transaction?.outside && !unit ? transaction.outside(hook, mustRun) : hook();
}
