import type { Awaitable } from "../../base/awaitable.ts";

/** Identifies one record across all tenants. */
export interface RecordKey {
  /** The resource's name. */
  resource: string;
  /** The record's id, as `load` spells it. */
  id: string;
  /** The tenant, for a resource that has an `idScope`. */
  idScope?: string;
}

/** One write that was made to a record. */
export interface HistoryEntry {
  /** When it was made, as an ISO time. */
  at: string;
  /** The capability's name. */
  capability: string;
  /** The capability's title at the time. */
  title: string;
  /** The state before it, or null if it created the record. */
  from: string | null;
  /** The state after it. */
  to: string;
  /** The record's version after it. */
  version?: string | number;
  /** The caller, as `callerId` names them. */
  caller?: string;
  /** The OAuth client that the caller used. */
  client_id?: string;
  /** Where the call came from, such as `mcp` or `timer`. */
  surface: string;
  /** The `callId` that `onCall` was given. */
  call_id: string;
  /** The `call_id` of the outer call or the bulk call that it was part of. */
  parent_id?: string;
  /** What the write's `summary` said. */
  summary?: string;
}

/** Some of a record's entries, newest first. */
export interface HistoryPage {
  /** The entries. */
  entries: HistoryEntry[];
  /** The cursor of the older entries, or null if there are none. */
  next_cursor: string | null;
}

/** Where the entries of all records are kept. */
export interface HistoryStore {
  /** Adds entries, in this order. */
  append(written: { record: RecordKey; entry: HistoryEntry }[]): Awaitable<void>;
  /** Joins the transaction that a connection is in. Returns undefined for a connection that it can't use. */
  within?(connection: unknown): Pick<HistoryStore, "append"> | undefined;
  /**
   * Reads up to `limit` entries. A cursor is a string of up to 18 digits. Whatever the cursor, nothing is read from
   * before the newest entry whose `from` is null, since that belongs to an earlier record with the same id.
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
