import { initKit } from "@afford/chat-kit";
import { z } from "zod";
import type { Store } from "./store.ts";
import type { User } from "./users.ts";

const { defineCapability } = initKit<{ store: Store }, User>();

const HEADER = ["id", "state", "owner", "title", "cents", "date", "category", "note"];

export const expenseExport = defineCapability({
  name: "expense_export",
  group: "expense",
  title: "Export",
  description: "Export the expenses that you may see, as a CSV file.",
  readOnly: true,
  view: z.object({ rows: z.int() }),
  async execute(_, { ctx, principal, progress, signal }) {
    const rows: (string | number)[][] = [];
    let cursor: string | undefined;
    do {
      signal.throwIfAborted();
      const { items, next_cursor } = ctx.store.page(principal, { cursor });
      for (const { id, state, view } of items) {
        const date = view.created_at.toISOString().slice(0, 10);
        rows.push([id, state, view.owner, view.title, view.cents, date, view.category, view.note ?? ""]);
      }
      await progress({ progress: rows.length, message: `Exported ${rows.length} expenses` });
      cursor = next_cursor ?? undefined;
    } while (cursor);

    const lines = [HEADER, ...rows].map((row) => `${row.map(cell)}\r\n`);
    // Without the byte order mark, Excel reads the file in a legacy encoding.
    const file = { data: `\ufeff${lines.join("")}`, mimeType: "text/csv", name: "expenses.csv" };
    return { data: { rows: rows.length }, attachments: [file] };
  },
});

/** A spreadsheet runs a cell that begins like a formula, even in quotes, unless an apostrophe comes first. */
function cell(value: string | number): string {
  if (typeof value === "number") return String(value);
  return `"${value.replace(/^(?=[\t\r\n]|\s*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"`;
}
