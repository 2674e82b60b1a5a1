// What a scope is given, what it gives to each attempt at a write, and what it returns.
import type { Awaitable } from "../../base/awaitable.ts";
import type { KeyAnswer } from "../storage/ledger.ts";
import type { InsideTransaction } from "../storage/transaction.ts";
import type { Counters } from "./counters.ts";
import type { LockQueue } from "./lock-queue.ts";

/** Locks by their names, each with the words for its record in a message. */
export type Locks = ReadonlyMap<string, string>;

/** A write's idempotency key. Its `answer` is the one to keep if the write's outcome is unknown. */
export interface ScopeKey extends KeyAnswer {
  /** Returns a digest of the caller's name. */
  owner(): string;
  /** Whether the write may go on without its key, after the ledger has failed with this error. */
  isOptional(error: unknown): boolean;
}

/** What a scope needs to know of its write. */
export interface ScopeOptions {
  readonly queue: LockQueue;
  readonly key: ScopeKey | undefined;
  /** The locks that the write will probably need. The first attempt has them if they are free. */
  readonly locks: Locks;
  /** The counters that it will probably read. A transaction reads them together with its locks. */
  readonly counters: string[];
  /** The author's `transaction`, if the write has one. */
  readonly transaction:
    | ((run: (inside: InsideTransaction) => Promise<void>) => Awaitable<unknown>)
    | undefined;
  readonly lockTimeoutMs: number;
  readonly signal: AbortSignal | undefined;
  /** Is given the retries that go on after the scope has closed. */
  readonly waitUntil: ((work: Promise<unknown>) => void) | undefined;
  /** Reports a failure of the ledger. */
  report(error: unknown): void;
}

/**
 * One attempt at a write. Nothing waits inside a transaction, since that would keep its connection from the calls
 * that it waits for. So some of these methods end the attempt, and the scope begins another when it has waited.
 */
export interface Attempt {
  /** Its transaction, if the write has one. */
  readonly transaction: InsideTransaction | undefined;
  /** Whether the ledger has joined that transaction. */
  readonly isJoined: boolean;
  /** The answer that the key has already, if it has one. Then the attempt holds nothing. */
  readonly answer: string | undefined;
  /** The counters from which its effect keys are made. */
  readonly counters: Counters;
  /** Whether it holds this lock. */
  holds(lock: string): boolean;
  /** Returns if it holds these locks. Otherwise it ends, and the next attempt has them. */
  requireLocks(locks: Locks): void;
  /** Runs work once for the whole call and outside any transaction, and returns its result to each attempt. */
  once<T>(name: string, work: () => Awaitable<T>): Awaitable<T>;
  /** Whether another call may have one of its locks, or its key. */
  isLost(): boolean;
  /** Sets the function that is called when it may have lost one. */
  onLost(listener: () => void): void;
}

/** How an attempt ends, unless it throws. Only an attempt that is `applied` is committed. */
export type Ending = { status: "applied"; answer?: string } | { status: "unchanged" };

/** A write that was not made, or that may have been. `attempted` is the ending whose commit got no reply. */
export interface Failure<Attempted> {
  status: "refused" | "unknown";
  error: unknown;
  /** Where the error came from, if not from the attempt itself. */
  step: "transaction" | "commit";
  attempted?: Extract<Attempted, { status: "applied" }>;
}
