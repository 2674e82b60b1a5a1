import type { Awaitable } from "../base/awaitable.ts";
import type { HistoryEntry } from "../contract/history.ts";
import { type HistoryStore, type RecordKey, recordName } from "../core/storage/history-store.ts";
import { AWKWARD_TEXT, checkFor, type ContractCase } from "./contract-case.ts";

const check = checkFor("history");

function entryOf(call_id: string, fields: Partial<HistoryEntry> = {}): HistoryEntry {
  const at = new Date().toISOString();
  return {
    at,
    capability: "order_edit",
    title: "Edit",
    from: "open",
    to: "open",
    surface: "http",
    call_id,
    ...fields,
  };
}

async function append(history: HistoryStore, record: RecordKey, ...calls: string[]): Promise<void> {
  await history.append(calls.map((call) => ({ record, entry: entryOf(call) })));
}

async function callsOf(history: HistoryStore, record: RecordKey, cursor?: string): Promise<string[]> {
  return (await history.read(record, { limit: 100, cursor })).entries.map(({ call_id }) => call_id);
}

/** Follows the changes from now on. Each call of the result gives the ids of one resource's changed records. */
async function follow(history: HistoryStore, { resource }: RecordKey): Promise<() => Promise<string[]>> {
  let changes = await history.changesSince();
  check("the changes with no position", changes.records, []);
  return async () => {
    changes = await history.changesSince(changes.position);
    return [...new Set(changes.records.filter((record) => record.resource === resource).map(({ id }) => id))]
      .sort();
  };
}

const CASES: Record<string, (history: HistoryStore, record: RecordKey) => Promise<void>> = {
  async "has no entries for a record that was never written"(history, record) {
    await history.append([]);
    check("an empty history", await history.read(record, { limit: 10 }), { entries: [], next_cursor: null });
  },
  async "gives entries back exactly, whatever their text"(history, record) {
    const text = AWKWARD_TEXT;
    const entries = [
      entryOf("1", { from: null, version: 1 }),
      entryOf("2", {
        version: "2",
        caller: text,
        client_id: text,
        parent_id: "1",
        summary: text,
        title: text,
      }),
    ];
    await history.append(entries.map((entry) => ({ record, entry })));
    check("the entries", (await history.read(record, { limit: 10 })).entries, entries.toReversed());
  },
  async "reads in the order of writing, newest first, whatever the clocks said"(history, record) {
    await append(history, record, "1", "2");
    await history.append([{
      record,
      entry: entryOf("3", { at: new Date(Date.now() - 60_000).toISOString() }),
    }]);
    check("the order", await callsOf(history, record), ["3", "2", "1"]);
  },
  async "pages through each entry once, while more are added"(history, record) {
    const calls = Array.from({ length: 12 }, (_, index) => String(index));
    await append(history, record, ...calls);
    let cursor: string | undefined;
    for (const end of [12, 8, 4]) {
      const { entries, next_cursor } = await history.read(record, { limit: 4, cursor });
      check("a page", entries.map(({ call_id }) => call_id), calls.slice(end - 4, end).reverse());
      if (end === 4) check("the last page's cursor", next_cursor, null);
      else check("whether a cursor is 1 to 18 digits", /^\d{1,18}$/.test(next_cursor ?? ""), true);
      cursor = next_cursor ?? undefined;
      await append(history, record, "later");
    }
  },
  async "keeps resources, ids and tenants apart, however long or odd their names"(history, record) {
    // Random text, since a database would compress anything else until it fits in an index.
    const long = Array.from({ length: 228 }, () => crypto.randomUUID()).join("").slice(0, 8191);
    const records = [
      { ...record, resource: `${record.resource}_line` },
      ...["a", "A", "a ", `${long}1`, `${long}2`, "\ud800", "\ud801"].map((id) => ({ ...record, id })),
      ...["", "null", "acme", long, AWKWARD_TEXT].map((idScope) => ({ ...record, idScope })),
    ];
    const { position } = await history.changesSince();
    await history.append(records.map((record, index) => ({ record, entry: entryOf(String(index)) })));
    const changed = (await history.changesSince(position)).records.map(recordName);
    for (const [index, record] of records.entries()) {
      check("one record's entries", await callsOf(history, record), [String(index)]);
      check("whether the changes name a record exactly", changed.includes(recordName(record)), true);
    }
  },
  async "starts afresh when a record is created under a used id, whatever the cursor"(history, record) {
    await append(history, record, "old 1", "old 2");
    const { next_cursor } = await history.read(record, { limit: 1 });
    await history.append([{ record, entry: entryOf("created", { from: null }) }]);
    await append(history, record, "edited");
    check("the entries", await callsOf(history, record), ["edited", "created"]);
    check("the cursor after the creation", (await history.read(record, { limit: 2 })).next_cursor, null);
    for (const cursor of [next_cursor ?? "1", "0", "9".repeat(18)]) {
      const old = (await callsOf(history, record, cursor)).filter((call) => call.startsWith("old"));
      check("the earlier record's entries", old, []);
    }
  },
  async "starts afresh at the entry that is first, which need not be that of the creation"(history, record) {
    await append(history, record, "old");
    await history.append([
      { record, entry: entryOf("inner"), isFirst: true },
      { record, entry: entryOf("created", { from: null }), isFirst: false },
    ]);
    check("the entries", await callsOf(history, record), ["created", "inner"]);
  },
  async "puts an entry in the place that was reserved for it"(history, record) {
    await append(history, record, "old");
    const place = await history.reserve();
    await append(history, record, "edited");
    await history.append([{ record, entry: entryOf("created", { from: null }), place }]);
    await append(history, record, "closed");
    check("the entries", await callsOf(history, record), ["closed", "edited", "created"]);
  },
  async "erases one record's entries, and no others"(history, record) {
    const other = { ...record, idScope: "acme" };
    await append(history, record, "1", "2");
    await append(history, other, "3");
    await history.erase(record);
    check("an erased record's entries", await callsOf(history, record), []);
    check("another tenant's entries", await callsOf(history, other), ["3"]);
  },
  async "names the records that have changed since a position, also after an erasure"(history, record) {
    await append(history, { ...record, id: "before" }, "1");
    const changed = await follow(history, record);
    for (const id of ["a", "b"]) await append(history, { ...record, id }, "2");
    check("the changes", await changed(), ["a", "b"]);
    check("the changes when there are no more", await changed(), []);
    await history.erase({ ...record, id: "b" });
    await append(history, { ...record, id: "c" }, "3");
    check("the changes after the newest entry was erased", await changed(), ["c"]);
  },
  async "misses no change among many that are written at once"(history, record) {
    const changed = await follow(history, record);
    const ids = Array.from({ length: 100 }, (_, index) => String(index)).sort();
    const seen: string[] = [];
    for (let start = 0; start < ids.length; start += 10) {
      const writes = ids.slice(start, start + 10).map((id) => append(history, { ...record, id }, id));
      await Promise.all([changed().then((found) => seen.push(...found)), ...writes]);
    }
    check("the changes", [...new Set([...seen, ...await changed()])].sort(), ids);
  },
};

/**
 * Returns the tests that every history store must pass. Records have random names, so the store need not be empty.
 *
 * @example
 * ```ts
 * import { test } from "node:test";
 * import type { HistoryStore } from "@afford/chat-kit";
 * import { historyContract } from "@afford/chat-kit/testing";
 *
 * declare function openMyHistory(): Promise<HistoryStore>;
 *
 * for (const { name, run } of historyContract(openMyHistory)) test(name, run);
 * ```
 */
export function historyContract(open: () => Awaitable<HistoryStore>): ContractCase[] {
  return Object.entries(CASES).map(([name, test]) => ({
    name,
    run: async () => test(await open(), { resource: `order_${crypto.randomUUID().slice(0, 8)}`, id: "o1" }),
  }));
}
