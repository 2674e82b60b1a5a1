import {
  type HistoryEntry,
  type HistoryOptions,
  type HistoryStore,
  keepMsOf,
  type RecordKey,
  recordName,
} from "./history-store.ts";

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

  function erase(record: RecordKey): void {
    const name = recordName(record);
    for (const { number } of byRecord.get(name) ?? []) rows.delete(number);
    byRecord.delete(name);
  }

  return {
    erase,
    append(written): void {
      for (const { record, entry } of written) {
        if (entry.from === null) erase(record);
        const name = recordName(record);
        const row = { number: ++newest, name, record, entry: { ...entry } };
        rows.set(row.number, row);
        if (!byRecord.get(name)?.push(row)) byRecord.set(name, [row]);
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
}
