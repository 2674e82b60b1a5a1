import type { HistoryEntry } from "../../contract/history.ts";
import {
  type HistoryOptions,
  type HistoryStore,
  isFirstEntry,
  keepMsOf,
  type RecordKey,
  recordName,
} from "./history-store.ts";
import { IN_MEMORY } from "./in-memory.ts";

/** The options of `memoryHistory`. */
export interface MemoryHistoryOptions extends HistoryOptions {
  /** How many entries it keeps, of all records together. The oldest go first. The default is 100,000. */
  maxEntries?: number;
}

interface Row {
  number: number;
  name: string;
  record: RecordKey;
  entry: HistoryEntry;
}

/**
 * Creates the default history store, which serves one process and is lost when the process ends.
 *
 * @example
 * ```ts
 * import { createKit, memoryHistory } from "@afford/chat-kit";
 *
 * const history = memoryHistory({ keepDays: 30 });
 * const kit = createKit({ ctx: null, principal: () => "me", history });
 * await history.erase({ resource: "ticket", id: "t1" });
 * ```
 */
export function memoryHistory(options: MemoryHistoryOptions = {}): HistoryStore {
  const { maxEntries = 100_000 } = options;
  const keepMs = keepMsOf(options);
  if (!(maxEntries >= 1)) throw new TypeError("Cannot keep a history: `maxEntries` must be at least 1");
  const rows = new Map<number, Row>();
  /** Each record's rows, oldest first. */
  const byRecord = new Map<string, Row[]>();
  let [oldest, newest] = [1, 0];

  function dropOld(): void {
    for (; oldest <= newest; oldest++) {
      const row = rows.get(oldest);
      if (!row) continue;
      if (
        rows.size <= maxEntries && (keepMs === Infinity || Date.now() - Date.parse(row.entry.at) <= keepMs)
      ) return;
      rows.delete(oldest);
      const { name } = row;
      byRecord.get(name)?.shift();
      if (!byRecord.get(name)?.length) byRecord.delete(name);
    }
  }

  function eraseBefore(name: string, end: number): void {
    const all = byRecord.get(name) ?? [];
    for (const { number } of all) if (number < end) rows.delete(number);
    const kept = all.filter(({ number }) => number >= end);
    if (kept.length) byRecord.set(name, kept);
    else byRecord.delete(name);
  }

  const history: HistoryStore = {
    erase: (record) => eraseBefore(recordName(record), Infinity),
    reserve: () => String(++newest),
    append(written): void {
      for (const added of written) {
        const { record, entry, place } = added;
        const row = {
          number: Number(place ?? ++newest),
          name: recordName(record),
          record,
          entry: { ...entry },
        };
        if (isFirstEntry(added)) eraseBefore(row.name, row.number);
        const all = byRecord.get(row.name) ?? [];
        all.splice(all.findLastIndex(({ number }) => number < row.number) + 1, 0, row);
        byRecord.set(row.name, all);
        rows.set(row.number, row);
        oldest = Math.min(oldest, row.number);
      }
      dropOld();
    },
    read(record, { limit, cursor }) {
      dropOld();
      const all = byRecord.get(recordName(record)) ?? [];
      const end = all.findLastIndex(({ number }) => number < Number(cursor ?? Infinity)) + 1;
      const page = all.slice(Math.max(end - limit, 0), end);
      return {
        entries: page.map(({ entry }) => ({ ...entry })).reverse(),
        next_cursor: end > limit ? String(page[0].number) : null,
      };
    },
    changesSince(position) {
      const records: RecordKey[] = [];
      for (let number = Number(position ?? newest) + 1; number <= newest; number++) {
        const row = rows.get(number);
        if (row) records.push(row.record);
      }
      return { records, position: String(newest) };
    },
  };
  return Object.assign(history, { [IN_MEMORY]: true });
}
