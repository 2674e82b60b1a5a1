import type { Awaitable } from "../../base/awaitable.ts";

/** A timer, as a scheduler stores it. */
export interface StoredTimer {
  /** A UUID. Two timers with the same id are the same timer. */
  id: string;
  /** When it is due, in epoch milliseconds. */
  at: number;
  /** What it is for, as JSON that only the kit reads. */
  data: string;
}

/** What the kit remembers between timers, such as how often a transition has failed. */
export interface TimerNote {
  /** 64 hex digits. */
  name: string;
  /** The text to keep, in place of any earlier one. Null deletes the note. */
  value: string | null;
  /** When it may be deleted, in epoch milliseconds. Without this it is kept. */
  keepUntil?: number;
}

/** Where timers wait until they are due. Each is given to one worker at a time, and at least once. */
export interface Scheduler {
  /** How long a timer stays taken without a renewal, in milliseconds. */
  readonly leaseMs: number;
  /** Writes the notes, whose names differ, and then adds the timers. A timer whose id is already stored is skipped. */
  save(changes: { timers: StoredTimer[]; notes: TimerNote[] }): Awaitable<void>;
  /** Joins the transaction that a connection is in. Returns undefined for a connection that it can't use. */
  within?(connection: unknown): Pick<Scheduler, "save" | "note"> | undefined;
  /** Reads a note. */
  note(name: string): Awaitable<string | undefined>;
  /** Takes up to `limit` timers that are due at `now`, the earliest first. A database may use its own clock. */
  take(limit: number, now: number): Awaitable<StoredTimer[]>;
  /** Starts the leases of taken timers again. A timer whose lease runs out can be taken again. */
  renew(ids: string[]): Awaitable<void>;
  /** Removes a taken timer, which has been dealt with. */
  finish(id: string): Awaitable<void>;
}
