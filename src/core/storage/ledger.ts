import type { Awaitable } from "../../base/awaitable.ts";

/** The result of `acquire`: the entry was taken, another call holds it, or it has a stored answer. */
export type Acquisition =
  | { status: "acquired" }
  | { status: "held" }
  | { status: "answered"; answer: string };

/**
 * The store behind locks, idempotency keys and effect keys: a table of entries that expire, and some counters.
 * An entry is either held by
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
  /** Returns the values of some counters, in the same order. A counter that was never raised is 0. */
  readCounters(names: string[]): Awaitable<number[]>;
  /** Sets each counter to its value, unless it is higher already. Counters are kept for ever, and never refused. */
  raiseCounters(counters: Counter[]): Awaitable<void>;
  /** Joins the transaction that a connection is in. Returns undefined for a kind of connection that it can't use. */
  within?(connection: unknown): JoinedLedger | undefined;
}

/** A counter, from which effect keys are made. */
export interface Counter {
  /** Up to 255 letters, digits, `_` and `:`. */
  name: string;
  /** A whole number. */
  value: number;
}

/** What a transaction found when it asked for its entries. */
export type JoinedAcquisition =
  | { status: "acquired"; counters: number[] }
  | { status: "held"; name?: string }
  | { status: "answered"; answer: string };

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
   * once, which is kept only if `execute` commits by itself. If it takes them all, it reads the `counters`.
   * `onCutOff` is for a connection that dies.
   */
  acquire(
    entries: { key?: KeyAnswer; locks: string[]; counters: string[] },
    onCutOff: (error: unknown) => void,
  ): Awaitable<JoinedAcquisition>;
  /** Reads more counters. */
  readCounters(names: string[]): Awaitable<number[]>;
  /** Runs just before the commit or the rollback. It stores the key's real answer and raises counters, if it is given any. */
  finish(key: KeyAnswer | undefined, counters: Counter[]): Awaitable<void>;
  /**
   * For a write that has failed: undoes all that was done since `acquire`, frees the key, and commits only these counters.
   * It leaves a transaction open, for the rollback that follows.
   */
  commitOnly(counters: Counter[]): Awaitable<void>;
  /** Runs once the transaction has ended, in any way. */
  close?(): void;
}

/** What a ledger throws when it has no room for a new key. Waiting a moment does not help. */
export class LedgerFullError extends RangeError {}
