import type { Awaitable } from "../../base/awaitable.ts";
import type { KeyAnswer, Ledger } from "../storage/ledger.ts";
import { retry } from "./retry.ts";

/** Every caller is the same holder, so that one can finish what another began before it crashed. */
const HOLDER = "remember";

/** Stores an answer under `name` unless one is already there, and returns the one that is there now. */
export function remember(
  ledger: Ledger,
  { name, answer: value, ttlMs, owner }: KeyAnswer & { owner?: string },
  signal?: AbortSignal,
): Awaitable<string> {
  async function inTwoSteps(): Promise<string> {
    // If `complete` is refused, another attempt has just stored its value, and the second round reads that.
    for (let round = 0; round < 2; round++) {
      const found = await ledger.acquire(name, HOLDER, owner);
      if (found.status === "answered") return found.answer;
      if (await ledger.complete(name, HOLDER, value, ttlMs)) return value;
    }
    throw new Error("The ledger refused to store an answer");
  }
  const attempt = (): Awaitable<string> => ledger.remember?.(name, value, ttlMs, owner) ?? inTwoSteps();
  return retry(ledger, attempt, { timeoutMs: ledger.leaseMs, signal });
}
