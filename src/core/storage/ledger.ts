import type { Awaitable } from "../../base/awaitable.ts";

/** The result of `acquire`: the entry was taken, another call holds it, or it has a stored answer. */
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
  /**
   * Takes the entry for one lease if it is absent or has expired. Otherwise says what is there. For a key,
   * `owner` is a digest of the caller's name, so that a ledger with limits can give each caller a share.
   */
  acquire(name: string, holder: string, owner?: string): Awaitable<Acquisition>;
  /** Starts the lease again. False if `holder` no longer holds the entry. */
  renew(name: string, holder: string): Awaitable<boolean>;
  /** Removes the entry, if `holder` holds it. */
  release(name: string, holder: string): Awaitable<void>;
  /** Ends the hold and keeps `answer` for `ttlMs`. False, with no change, if `holder` no longer holds it. */
  complete(name: string, holder: string, answer: string, ttlMs: number): Awaitable<boolean>;
  /**
   * Keeps `value` as the entry's answer for `ttlMs`, unless it already has one, and returns the answer that
   * it has now. Without this method the kit does the same with `acquire` and `complete`, in two calls.
   */
  remember?(name: string, value: string, ttlMs: number, owner?: string): Awaitable<string>;
  /** Joins the transaction that a connection is in. Returns undefined for a kind of connection that it can't use. */
  within?(connection: unknown): JoinedLedger | undefined;
}

/** The key of a method that only `postgresLedger` has. It is a symbol, since it is not part of the public interface. */
export const ACQUIRE_BOTH: unique symbol = Symbol.for("@afford/chat-kit/acquire-both");

/** A ledger that may be able to take two entries at once. */
export interface BatchingLedger extends Ledger {
  /**
   * Tries for a key and a lock in one round trip. It may return "held" for any entry that it did not take, since
   * the kit then asks for that entry with `acquire`.
   */
  [ACQUIRE_BOTH]?(key: HeldEntry, lock: HeldEntry): Promise<[Acquisition, Acquisition]>;
}

/** An entry and its holder. */
export interface HeldEntry {
  /** The entry's name. */
  name: string;
  /** Who holds it. */
  holder: string;
}

/** A ledger inside one transaction. What it writes commits with that transaction, or not at all. */
export interface JoinedLedger {
  /**
   * Proves that each entry still has this holder, expired or not, and keeps others from taking it until the
   * transaction ends. `mayBeLost` marks those whose lease has run out. It calls `onCutOff` if the connection dies.
   */
  hold(
    entries: (HeldEntry & { mayBeLost: boolean })[],
    onCutOff: (error: unknown) => void,
  ): Awaitable<boolean>;
  /**
   * Runs just before the commit. It stores the key's answer, and releases the locks if `release` allows. Otherwise
   * it starts their leases again. It returns whether it released them.
   */
  finish(
    ending: { key?: HeldEntry & { answer: string; ttlMs: number }; locks: HeldEntry[]; release: boolean },
  ): Awaitable<boolean>;
  /** Runs once the transaction has ended, in any way. */
  close?(): void;
}

/** How long an idempotency key is remembered. */
export const KEY_LIFETIME_MS = 24 * 60 * 60 * 1000;

/** What a ledger throws when it has no room for a new key. Waiting a moment does not help. */
export class LedgerFullError extends RangeError {}
