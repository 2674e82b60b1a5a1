import { misspells } from "../schema/spelling.ts";

/** The settings of a SQL ledger. */
export interface SqlLedgerOptions {
  /** How long a dead process keeps its locks and keys, in milliseconds. The default is 10,000. */
  leaseMs?: number;
}

/** The settings of a PostgreSQL ledger. */
export interface PostgresLedgerOptions extends SqlLedgerOptions {
  /** The exact name of the schema that holds the tables. Without it, the search path finds them. */
  schema?: string;
}

export const DEFAULT_LEASE_MS = 10_000;

/** Throws on a misspelt option, which would be ignored. Other keys pass: a wider config object may be given. */
export function checkSpelling(options: object, known: string[], subject = "open the ledger"): void {
  for (const key of Object.keys(options)) {
    const meant = !known.includes(key) && known.find((name) => misspells(key, name));
    if (!meant) continue;
    throw new TypeError(`Cannot ${subject}: \`${key}\` is not an option; did you mean \`${meant}\`?`);
  }
}

/** The lease that the options ask for. The floor catches seconds, and the ceiling is that of timers. */
export function leaseOf({ leaseMs = DEFAULT_LEASE_MS }: SqlLedgerOptions, store = "ledger"): number {
  if (Number.isInteger(leaseMs) && leaseMs >= 100 && leaseMs < 2 ** 31) return leaseMs;
  const received = typeof leaseMs === "number" ? leaseMs : `a value of type ${typeof leaseMs}`;
  throw new TypeError(
    `Cannot open the ${store}: \`leaseMs\` must be a whole number of milliseconds from 100 to 2147483647, received ${received}`,
  );
}
