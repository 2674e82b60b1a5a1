import type { Awaitable } from "../../base/awaitable.ts";

/** A reminder for a worker to look at a row. The row says what is to be done, so a needless wake-up does no harm. */
export interface WakeUp {
  /** A UUID. */
  id: string;
  /** When it is due, in epoch milliseconds. */
  at: number;
  /** The transition or subscriber that it is for, so that a worker can pass over one that has enough places. */
  group: string;
  /** What it is for, as JSON that only the kit reads. */
  data: string;
}

/** A wake-up that a worker has taken. */
export interface TakenWakeUp extends WakeUp {
  /** Whether it was taken before, by a worker that never finished it. */
  isRepeat: boolean;
}

/** A change to one of the rows in which the kit keeps a timer's state or an event. */
export interface RowChange {
  /** 64 hex digits. */
  name: string;
  /** The value that the row must still have, or undefined if it must not exist. */
  expected: string | undefined;
  /** Its new value. Undefined deletes the row. */
  value: string | undefined;
  /** A word for its state, such as `waiting`. The rows that are `retrying` or `parked` can be listed. */
  phase?: string;
  /** When it may be deleted, in epoch milliseconds. Without this it is kept. */
  keepUntil?: number;
}

/** The methods of a scheduler that a write uses, and that can be part of its transaction. */
export interface SchedulerWrites {
  /** Returns the value of each of these rows, or undefined for one that does not exist. */
  read(names: string[]): Awaitable<(string | undefined)[]>;
  /** Changes each row that has its expected value, in order or all at once, and returns their names, which all differ. */
  write(changes: RowChange[]): Awaitable<string[]>;
  /** Adds wake-ups. One whose id is already stored is skipped. */
  add(wakeUps: WakeUp[]): Awaitable<void>;
}

/** Where timers wait until they are due. Each wake-up is given to one worker at a time, and at least once. */
export interface Scheduler extends SchedulerWrites {
  /** How long a wake-up stays taken without a renewal, in milliseconds. */
  readonly leaseMs: number;
  /** Joins the transaction that a connection is in. Returns undefined for a connection that it can't use. */
  within?(connection: unknown): SchedulerWrites | undefined;
  /** Returns up to `limit` rows that are in one of these phases and whose names follow `after`, in order of name. */
  list(
    phases: ("retrying" | "parked")[],
    after: string,
    limit: number,
  ): Awaitable<{ name: string; value: string }[]>;
  /**
   * Takes up to `limit` wake-ups that are due at `now` and are in none of the `skipped` groups, the earliest first.
   * A database may use its own clock, and may save time by leaving out those that were due before `since`.
   */
  take(limit: number, now: number, skipped: string[], since?: number): Awaitable<TakenWakeUp[]>;
  /** Starts the leases of taken wake-ups again. One whose lease runs out can be taken again. */
  renew(ids: string[]): Awaitable<void>;
  /** Removes wake-ups, whether or not they are taken. */
  remove(ids: string[]): Awaitable<void>;
}
