import { sleep } from "../../base/timers.ts";
import type { Awaitable } from "../../base/awaitable.ts";
import type { Ledger } from "../storage/ledger.ts";
import type { ScopeKey } from "./attempt.ts";
import { retry } from "./retry.ts";

/** Every caller is the same holder, so that one can finish what another began before it crashed. */
const HOLDER = "remember";

const MAX_ROUNDS = 10;

/** Stores a key's answer, unless it has one already, and returns the one that it has now. */
export function remember(
  ledger: Ledger,
  { name, answer, ttlMs, owner }: ScopeKey,
  signal?: AbortSignal,
): Awaitable<string> {
  async function attempt(): Promise<string> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const found = await ledger.acquire(name, HOLDER, owner());
      if (found.status === "answered") return found.answer;
      if (await ledger.complete(name, HOLDER, answer, ttlMs)) return answer;
      // Another call is storing its own.
      await sleep(2 ** round);
    }
    throw new Error("The ledger refused to store an answer");
  }
  return retry(ledger, attempt, { timeoutMs: ledger.leaseMs, signal });
}
