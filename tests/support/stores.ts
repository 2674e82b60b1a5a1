import type { HistoryEntry, HistoryStore, RecordKey } from "@afford/chat-kit";

export const DAY_MS = 24 * 60 * 60 * 1000;

export const order = (id: string): RecordKey => ({ resource: "order", id });

/** What `append` takes, for one edit of an order. */
export function edit(id: string, ageMs = 0) {
  const at = new Date(Date.now() - ageMs).toISOString();
  const entry: HistoryEntry = {
    at,
    capability: "order_edit",
    title: "Edit",
    from: "open",
    to: "open",
    surface: "http",
    call_id: "1",
  };
  return { record: order(id), entry };
}

export const countEntries = async (history: HistoryStore, id: string) =>
  (await history.read(order(id), { limit: 100 })).entries.length;

export const dueTimer = () => ({
  id: crypto.randomUUID(),
  at: Date.now() - 5000,
  group: "order_expire",
  data: "{}",
});

export const noteName = (number: number) => String(number).padStart(64, "0");
