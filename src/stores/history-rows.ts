// How both databases store an entry. Ids and entries are kept as JSON, which escapes what a text column can't hold.
import type { HistoryPage } from "../contract/history.ts";
import { isFirstEntry, type NewEntry, type RecordKey, recordName } from "../core/storage/history-store.ts";
import { digest } from "../base/digest.ts";

/** How often a history with `keepDays` looks for old entries, in milliseconds. */
export const HISTORY_SWEEP_MS = 60_000;

/** The cursor of the first page. It is greater than every entry's number and every real cursor. */
export const NO_CURSOR = "1000000000000000000";

/** What a record's entries are indexed by, since an id may be too long for an index. */
export function recordDigest(record: RecordKey): string {
  return digest(recordName(record));
}

/** The rows to insert, as one JSON array, so that one statement stores any number of them. */
export function rowsOf(written: NewEntry[]): string {
  return JSON.stringify(written.map(({ record, entry, isFirst, place }) => ({
    number: place,
    digest: recordDigest(record),
    record: recordName(record),
    creates: isFirstEntry({ record, entry, isFirst }),
    at: Date.parse(entry.at),
    entry: JSON.stringify(entry),
  })));
}

/** The time of the oldest entry that is still kept, in epoch milliseconds. */
export function keptSince(keepMs: number): number {
  return Math.max(Math.floor(Date.now() - keepMs), 0);
}

/** Makes a page of up to `limit + 1` rows, each a number and an entry. The extra row shows that there are more. */
export function pageOf(rows: unknown[][], limit: number): HistoryPage {
  return {
    entries: rows.slice(0, limit).map(([, entry]) => JSON.parse(String(entry))),
    next_cursor: rows.length > limit ? String(rows[limit - 1][0]) : null,
  };
}

/** The record that a stored `recordName` stands for. */
export function recordOf(name: unknown): RecordKey {
  const [idScope, resource, id] = JSON.parse(String(name));
  return idScope === null ? { resource, id } : { resource, id, idScope };
}
