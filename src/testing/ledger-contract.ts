import type { Awaitable } from "../base/awaitable.ts";
import type { Ledger } from "../core/storage/ledger.ts";
import type { ContractCase } from "./contract-case.ts";
import { LONG_MS, runTimed } from "./contract-timing.ts";
import { TIMED_CASES, UNTIMED_CASES } from "./ledger-cases.ts";
import { newKey } from "./ledger-checks.ts";

/** One test of the `Ledger` contract, for any test runner. */
export interface LedgerCase extends ContractCase {}

/**
 * Returns the tests that every ledger must pass. `open` returns a ledger with the given `leaseMs`, or with
 * `Infinity` if its holders can't die. Entries have random names, so the store need not be empty.
 *
 * @example
 * ```ts
 * import { test } from "node:test";
 * import type { Ledger } from "@afford/chat-kit";
 * import { ledgerContract } from "@afford/chat-kit/testing";
 *
 * declare function openMyLedger(options: { leaseMs: number }): Promise<Ledger>;
 *
 * for (const { name, run } of ledgerContract(openMyLedger)) test(name, run);
 * ```
 */
export function ledgerContract(open: (options: { leaseMs: number }) => Awaitable<Ledger>): LedgerCase[] {
  const untimed = Object.entries(UNTIMED_CASES).map(([name, test]) => ({
    name,
    run: async () => test(await open({ leaseMs: LONG_MS }), newKey()),
  }));
  const timed = Object.entries(TIMED_CASES).map(([name, test]) => ({
    name,
    run: () =>
      runTimed(
        async (leaseMs) => {
          const ledger = await open({ leaseMs });
          return await test(ledger, newKey(), ledger.leaseMs === Infinity ? leaseMs : ledger.leaseMs);
        },
        "Cannot test the ledger: its calls take longer than a lease, or `complete` returns false for the holder",
      ),
  }));
  return [...untimed, ...timed];
}
