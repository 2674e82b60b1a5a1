import type { Awaitable } from "../base/awaitable.ts";
import type { Ledger } from "../core/once/ledger.ts";
import { TIMED_CASES, UNTIMED_CASES } from "./ledger-cases.ts";
import { LONG_MS, newKey } from "./ledger-checks.ts";

/** One promise of the Ledger interface, as a test for any runner. */
export interface LedgerCase {
  /** What is promised. */
  name: string;
  /** Rejects, saying what it found, if the ledger breaks the promise. */
  run(): Promise<void>;
}

/**
 * The tests that every ledger must pass. `open` gives a ledger with the lease that is asked for, or with
 * `Infinity` if its holders can't die. Entries have random names, so the store need not be empty.
 */
export function ledgerContract(open: (options: { leaseMs: number }) => Awaitable<Ledger>): LedgerCase[] {
  const untimed = Object.entries(UNTIMED_CASES).map(([name, test]) => ({
    name,
    run: async () => test(await open({ leaseMs: LONG_MS }), newKey()),
  }));
  const timed = Object.entries(TIMED_CASES).map(([name, test]) => ({
    name,
    async run(): Promise<void> {
      // A stalled machine proves nothing about the ledger, so the case starts again with more time.
      for (let leaseMs = 200; leaseMs <= 3200; leaseMs *= 2) {
        const ledger = await open({ leaseMs });
        const span = ledger.leaseMs === Infinity ? leaseMs : ledger.leaseMs;
        if (await test(ledger, newKey(), span) !== "too slow") return;
      }
      throw new Error("Cannot judge the ledger: it does not answer within a lease, or refuses to complete");
    },
  }));
  return [...untimed, ...timed];
}
