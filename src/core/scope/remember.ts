import type { Awaitable } from "../../base/awaitable.ts";
import { KEY_LIFETIME_MS, type Ledger } from "../storage/ledger.ts";
import { retry } from "./retry.ts";

/** Every caller is the same holder, so that one can finish what another began before it crashed. */
const HOLDER = "remember";

/** Stores `value` under `name` unless a value is already there, and returns the one that is there now. */
export function remember(
  ledger: Ledger,
  { name, value, owner }: { name: string; value: string; owner?: string },
  signal?: AbortSignal,
): Awaitable<string> {
  async function inTwoSteps(): Promise<string> {
    // If `complete` is refused, another attempt has just stored its value, and the second round reads that.
    for (let round = 0; round < 2; round++) {
      const found = await ledger.acquire(name, HOLDER, owner);
      if (found.status === "answered") return found.answer;
      if (await ledger.complete(name, HOLDER, value, KEY_LIFETIME_MS)) return value;
    }
    throw new Error("The ledger refused to store an effect key");
  }
  const attempt = (): Awaitable<string> =>
    ledger.remember?.(name, value, KEY_LIFETIME_MS, owner) ?? inTwoSteps();
  return retry(ledger, attempt, { timeoutMs: ledger.leaseMs, signal });
}
