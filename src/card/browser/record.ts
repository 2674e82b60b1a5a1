import { humanize } from "../../app/wording.ts";
import { isObject } from "../../base/objects.ts";
import type { Envelope } from "../../core/contract/wire.ts";
import { type Child, h } from "./dom.ts";
import { entriesOf, type Entry, type RenderContext } from "./schemas.ts";
import { anyValue, fields } from "./values.ts";

const NAME_FIELDS = ["title", "name", "subject", "label", "filename", "file"];
const LONGEST_NAME = 200;

/** What a record is called, where a field names it, and its other fields. */
export function nameAndFields(
  { data }: Envelope,
  context: RenderContext,
): { name?: string; others: Entry[] } {
  const entries = isObject(data) ? entriesOf(data, context) : [];
  const nameField = NAME_FIELDS.map((name) => entries.find(({ key }) => key === name)).find((entry) =>
    typeof entry?.value === "string" && entry.value.trim() && entry.value.length <= LONGEST_NAME
  );
  return {
    name: nameField?.value as string | undefined,
    others: entries.filter((entry) => entry !== nameField),
  };
}

/** A record's kind and id, such as "Expense e5". */
export function reference({ resource, id }: Envelope): string {
  return `${humanize(resource)} ${id ?? ""}`.trim();
}

/** The data of a record or a stateless result. */
export function recordBody(record: Envelope, context: RenderContext): Child {
  const { data } = record;
  const content = isObject(data)
    ? fields(nameAndFields(record, context).others)
    : (data ?? "") !== "" && anyValue(data, context);
  return content && h("div", { class: "data" }, content);
}

/** What the entitlement says, such as the credit that is left. */
export function entitlementNote(entitlement: unknown, context: RenderContext): Child {
  return (entitlement ?? null) !== null &&
    h("div", { class: "entitlement" }, anyValue(entitlement, { ...context, schema: undefined }));
}
