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

/** A key's answer, and how long it is kept. */
export interface KeyAnswer {
  /** The key's name. */
  name: string;
  /** The text to keep. */
  answer: string;
  /** For how many milliseconds. */
  ttlMs: number;
}

/** A ledger inside one transaction. What it writes commits with that transaction, or not at all. */
export interface JoinedLedger {
  /**
   * Takes a key and then some locks until the transaction ends, without waiting. It stops at the first entry that a
   * lease or another transaction has, or that has an answer, and the kit then rolls back. The key gets `key.answer` at
   * once, which is kept only if `execute` commits by itself. `onCutOff` is for a connection that dies.
   */
  acquire(
    entries: { key?: KeyAnswer; locks: string[] },
    onCutOff: (error: unknown) => void,
  ): Awaitable<Acquisition & { /** The entry that is held. */ name?: string }>;
  /** Runs just before the commit or the rollback. If the write was made and has a key, it stores the real answer. */
  finish(key: KeyAnswer | undefined): Awaitable<void>;
  /** Runs once the transaction has ended, in any way. */
  close?(): void;
}

/** What a ledger throws when it has no room for a new key. Waiting a moment does not help. */
export class LedgerFullError extends RangeError {}
