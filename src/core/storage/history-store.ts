import type { Awaitable } from "../../base/awaitable.ts";
import type { HistoryEntry, HistoryPage } from "../../contract/history.ts";

/** Identifies one record across all tenants. */
export interface RecordKey {
  /** The resource's name. */
  resource: string;
  /** The record's id, as `load` spells it. */
  id: string;
  /** The tenant, for a resource that has an `idScope`. */
  idScope?: string;
}

/** An entry to add to a record's history. */
export interface NewEntry {
  /** The record. */
  record: RecordKey;
  /** The entry. */
  entry: HistoryEntry;
  /**
   * Whether it is the first entry of a new record. The entries before it then belong to an earlier record with the
   * same id, and are never read again. The default is whether the entry's `from` is null.
   */
  isFirst?: boolean;
  /** The place that `reserve` gave for it. Without one, it is the newest entry. */
  place?: string;
}

/** Where the entries of all records are kept. */
export interface HistoryStore {
  /** Adds entries, in this order. */
  append(written: NewEntry[]): Awaitable<void>;
  /**
   * Returns a place after all the entries that there are, and before all that are added later. A `create` that does
   * not commit with its entry takes one first, since other writes may reach the new record before it returns.
   */
  reserve(): Awaitable<string>;
  /** Joins the transaction that a connection is in. Returns undefined for a connection that it can't use. */
  within?(connection: unknown): Pick<HistoryStore, "append"> | undefined;
  /**
   * Reads up to `limit` entries, newest first. A cursor is a string of up to 18 digits. Whatever the cursor, nothing
   * is read from before the newest entry that `isFirst`.
   */
  read(record: RecordKey, page: { limit: number; cursor?: string }): Awaitable<HistoryPage>;
  /**
   * Names the records that have got an entry since the call that returned `position`, in whatever order their
   * transactions committed. With no `position` it names none, and only returns the current position.
   */
  changesSince(position?: string): Awaitable<{ records: RecordKey[]; position: string }>;
  /** Deletes all of a record's entries. */
  erase(record: RecordKey): Awaitable<void>;
}

/** What every history store takes. */
export interface HistoryOptions {
  /** How many days an entry is kept. The default is for ever. */
  keepDays?: number;
}

/** The text that stands for a record in a map or an index. It is stored, so it must never change. */
export function recordName({ resource, id, idScope }: RecordKey): string {
  return JSON.stringify([idScope ?? null, resource, id]);
}

/** How long entries are kept, in milliseconds. Throws on a `keepDays` that is not a positive number. */
export function keepMsOf({ keepDays = Infinity }: HistoryOptions): number {
  if (typeof keepDays === "number" && keepDays > 0) return keepDays * 24 * 60 * 60 * 1000;
  throw new TypeError("Cannot keep a history: `keepDays` must be a positive number");
}

/** Whether an entry hides the entries before it. */
export function isFirstEntry({ entry, isFirst }: NewEntry): boolean {
  return isFirst ?? entry.from === null;
}
