import type { Store } from "./format.ts";

/** The settings of a SQL ledger. */
export interface SqlLedgerOptions {
  /** How long a dead process keeps its locks and keys, in milliseconds. The default is 10,000. */
  leaseMs?: number;
}

export const DEFAULT_LEASE_MS = 10_000;

/** Returns the checked `leaseMs`. The minimum catches a value in seconds, and the maximum is `setTimeout`'s. */
export function leaseOf({ leaseMs = DEFAULT_LEASE_MS }: SqlLedgerOptions, store: Store): number {
  if (Number.isInteger(leaseMs) && leaseMs >= 100 && leaseMs < 2 ** 31) return leaseMs;
  const received = typeof leaseMs === "number" ? leaseMs : `a value of type ${typeof leaseMs}`;
  throw new TypeError(
    `Cannot open the ${store.name}: \`leaseMs\` must be a whole number of milliseconds from 100 to 2147483647, received ${received}`,
  );
}
