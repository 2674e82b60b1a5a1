import { humanize } from "../../app/wording.ts";
import type { Envelope, ListEnvelope } from "../../core/contract/wire.ts";
import { button, type Child, h } from "./dom.ts";
import { nameAndFields, reference } from "./record.ts";
import { badge, isScalar } from "./scalars.ts";
import type { RenderContext } from "./schemas.ts";
import { cell, columnHead, columnsOf } from "./values.ts";

const COLUMNS = 3;

/** A list as a table, in which each row opens its record. */
export function listBody(
  { resource, items, refused }: ListEnvelope,
  context: RenderContext,
  open: (item: Envelope) => void,
): Child {
  if (!items.length) return !refused && placeholder("Nothing here yet");
  const rows = items.map((item) => ({ item, ...nameAndFields(item, context) }));
  const columns = columnsOf(rows.map(({ others }) => others))
    .filter(({ key, value }) => key !== "id" && isScalar(value)).slice(0, COLUMNS);

  const body = rows.map(({ item, name, others }) => {
    const opener = button(name ?? reference(item), "row", () => open(item), {
      "data-focus": `item ${item.id}`,
    });
    return h(
      "tr",
      { onclick: ({ detail }: MouseEvent) => detail > 1 || opener.click() },
      h("th", { scope: "row" }, opener),
      columns.map((column) => cell(others, column)),
      h("td", { class: "state" }, badge(item.removed ? "removed" : item.state)),
    );
  });
  const head = [
    h("th", { scope: "col" }, humanize(resource)),
    columns.map(columnHead),
    h("th", { scope: "col", class: "state" }, "State"),
  ];
  return h("table", { class: "list" }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/** What stands where there is nothing to show. */
export function placeholder(text: string): Child {
  return h("p", { class: "placeholder" }, text);
}
