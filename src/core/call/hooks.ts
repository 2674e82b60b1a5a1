// The three ways in which the kit calls an author's hooks.
import type { Awaitable } from "../../base/awaitable.ts";
import type { Caller } from "./call.ts";

/**
 * Runs a hook that may be async. On a database with one connection, it first waits for any other call's
 * transaction.
 */
export function runHook<T>(
  { runtime, unit }: Pick<Caller, "runtime" | "unit">,
  hook: () => Awaitable<T>,
  mustRun = false,
): Awaitable<T> {
  const { transaction } = runtime.hooks;
  // A call with a unit of work is in its transaction, or inside a hook that has already waited.
  return transaction?.outside && !unit ? transaction.outside(hook, mustRun) : hook();
}

/** Runs a hook that nobody waits for. */
export function detached(hook: () => unknown, onFailure: (error: unknown) => void): void {
  try {
    const result = hook();
    if (result instanceof Promise) result.catch(onFailure);
  } catch (error) {
    onFailure(error);
  }
}

/**
 * Returns the result of a hook that must be synchronous. Throws on a promise, which is truthy and would allow
 * everything.
 */
export function synchronous<T>(hook: string, answer: T): T {
  if (!(answer instanceof Promise)) return answer;
  answer.catch(() => {});
  throw new TypeError(`\`${hook}\` returned a promise, and must be synchronous`);
}
