import { fieldsOf, isObject } from "../../base/objects.ts";
import { type Child, h } from "./dom.ts";
import { isScalar, scalar } from "./scalars.ts";
import { entriesOf, type Entry, type RenderContext, schemaFor } from "./schemas.ts";

const LONG_TEXT = 44;

/** Fields, each under its label. */
export function fields(entries: Entry[]): Child {
  return entries.length > 0 && h(
    "dl",
    {},
    entries.map((entry) => {
      const { label, value } = entry;
      const wide = !isScalar(value) || `${value}`.length > LONG_TEXT;
      return h("div", { class: wide && "wide" }, h("dt", {}, label), h("dd", {}, drawValue(entry)));
    }),
  );
}

/** Any JSON value. */
export function anyValue(value: unknown, context: RenderContext): Child {
  return drawValue({ key: "", label: "Values", value, context });
}

function drawValue(entry: Entry): Child {
  const { value, context } = entry;
  if (isScalar(value)) return scalar(entry);
  if (!Object.keys(value as object).length) return h("span", { class: "quiet" }, "None");
  return Array.isArray(value)
    ? collection(value, entry)
    : fields(entriesOf(value as Record<string, unknown>, context));
}

function collection(items: unknown[], { label, context: outer }: Entry): HTMLElement {
  const context = { ...outer, schema: fieldsOf(schemaFor(items, outer).items) };
  if (!items.every(isObject)) {
    return h(
      "ul",
      { class: items.every(isScalar) ? "chips" : "stack" },
      items.map((item) => h("li", {}, anyValue(item, context))),
    );
  }
  const rows = items.map((item) => entriesOf(item, context));
  const columns = columnsOf(rows);
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, columns.map(columnHead))),
    h("tbody", {}, rows.map((row) => h("tr", {}, columns.map((column) => cell(row, column))))),
  );
  // It scrolls where it must, which a keyboard can do only with focus.
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, table);
}

/** The columns of a table: for each key, a field that has a value if any has. */
export function columnsOf(rows: Entry[][]): Entry[] {
  const columns = new Map<string, Entry>();
  for (const entry of rows.flat()) {
    if ((columns.get(entry.key)?.value ?? null) === null) columns.set(entry.key, entry);
  }
  return [...columns.values()];
}

const alignment = ({ value }: Entry): string => typeof value === "number" ? "field number" : "field";

/** The head of a table's column. */
export function columnHead(column: Entry): HTMLElement {
  return h("th", { scope: "col", class: alignment(column) }, column.label);
}

/** A row's cell in a column. */
export function cell(row: Entry[], column: Entry): HTMLElement {
  const entry = row.find(({ key }) => key === column.key) ?? { ...column, value: null };
  return h("td", { class: alignment(column) }, drawValue(entry));
}
