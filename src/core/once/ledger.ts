import type { Awaitable } from "../contract/kit.ts";

/** What a ledger says to one who wants an entry. */
export type Acquisition =
  | { status: "acquired" }
  | { status: "held" }
  | { status: "answered"; answer: string };

/**
 * The store behind locks and idempotency keys: a table of entries that expire. An entry is either held by
 * one holder, or has an answer. Each method must be atomic, and none waits for another holder. A name is
 * `lock:` or `key:` and 64 hex digits; only keys are ever answered.
 */
export interface Ledger {
  /** How long an entry stays held without a renewal, in milliseconds. */
  readonly leaseMs: number;
  /** Takes the entry for one lease if it is absent or has expired. Otherwise says what is there. */
  acquire(name: string, holder: string): Awaitable<Acquisition>;
  /** Starts the lease again. False if `holder` no longer holds the entry. */
  renew(name: string, holder: string): Awaitable<boolean>;
  /** Removes the entry, if `holder` holds it. */
  release(name: string, holder: string): Awaitable<void>;
  /** Ends the hold and keeps `answer` for `ttlMs`. False, with no change, if `holder` no longer holds it. */
  complete(name: string, holder: string, answer: string, ttlMs: number): Awaitable<boolean>;
}
