// What the manifest says about a value: its schema, its label and its hints.
import { toolOf } from "../../../runtime/environment.ts";
import { dataSchemaOf, usualOutputOf } from "../../../runtime/views.ts";
import { humanize } from "../../../runtime/wording.ts";
import { typeOf } from "../../../../base/json.ts";
import { fieldsOf, isObject } from "../../../../base/objects.ts";
import type { CapabilityInfo } from "../../../../contract/kit.ts";
import type { Envelope } from "../../../../contract/wire.ts";
import type { JsonSchema } from "../../../../schema/json-schema.ts";
import { card } from "../context.ts";
import { defaultLabel } from "../labels.ts";

const NAME_FIELDS = ["title", "name", "subject", "label", "filename", "file"];
const LONGEST_NAME = 200;

/** How a resource's records are drawn. It is empty where nothing is known. */
export interface View extends Pick<CapabilityInfo, "fields" | "heading" | "columns"> {
  schema?: JsonSchema;
  defs?: Record<string, JsonSchema>;
}

/** One value in a record. */
export interface Entry {
  /** Its dotted path, as field hints write it. */
  path: string;
  label: string;
  value: unknown;
  schema: JsonSchema;
  view: View;
  /** The objects around it, nearest first. */
  holders: unknown[];
}

/**
 * Returns the view for a resource's result. It prefers the output schema of `source`, the capability that
 * returned the result.
 */
export function viewOf(resource: string, source?: CapabilityInfo): View {
  const known = card.transport.list();
  const { name = "", outputSchema } = toolOf(card.state.host);
  const output = source?.resource === resource && source.output_schema.type
    ? source.output_schema
    : usualOutputOf(resource, known) ?? (`${name}_`.startsWith(`${resource}_`) ? outputSchema : undefined);
  const { fields, heading, columns } = known.find((info) => info.resource === resource) ?? {};
  return { schema: dataSchemaOf(output), defs: output?.$defs as View["defs"], fields, heading, columns };
}

/** A whole value, such as a record's data. */
export function rootEntry(value: unknown, view: View): Entry {
  return { path: "", label: "", value, schema: view.schema ?? {}, view, holders: [] };
}

/**
 * Makes an entry for an entitlement's view, which has no schema. A field whose name ends in `_cents` is
 * assumed to be in the currency of the resource's own minor amounts.
 */
export function entitlementEntry(value: unknown, { fields = {} }: View): Entry {
  const hint = Object.values(fields).find(({ minor, currency }) => minor && typeof currency === "string");
  const amounts = hint ? Object.keys(fieldsOf(value)).filter((key) => key.endsWith("_cents")) : [];
  return rootEntry(value, { fields: Object.fromEntries(amounts.map((key) => [key, hint!])) });
}

/** The alternative of an entry's schema that describes its value. */
export function schemaOf({ value, schema, view: { defs } }: Entry): JsonSchema {
  const follow = (one: JsonSchema): JsonSchema =>
    one.$ref ? defs?.[`${one.$ref}`.split("/").pop()!] ?? {} : one;
  const fits = (one: JsonSchema): boolean =>
    (one.type === "integer" ? "number" : one.type) === typeOf(value) &&
    Object.entries(fieldsOf(value)).every(([key, field]) => {
      const declared = one.properties?.[key];
      return declared ? declared.enum?.includes(field) ?? true : !one.properties || one.additionalProperties;
    });
  const whole = follow(schema);
  return { ...whole.anyOf?.map(follow).find(fits), ...whole };
}

/** An object's fields, in their schema's order and with their titles. */
export function fieldEntries(entry: Entry): Entry[] {
  const object = fieldsOf(entry.value);
  const { properties = {}, additionalProperties } = schemaOf(entry);
  return [...new Set([...Object.keys(properties), ...Object.keys(object)])]
    .filter((key) => Object.hasOwn(object, key))
    .map((key) => {
      const declared = Object.hasOwn(properties, key) ? properties[key] : undefined;
      const path = entry.path ? `${entry.path}.${key}` : key;
      return {
        path,
        // The keys of a map are data, and stay as they are.
        label: declared?.title ??
          (!declared && additionalProperties ? key : defaultLabel(key, entry.view.fields?.[path])),
        value: object[key],
        schema: declared ?? fieldsOf(additionalProperties),
        view: entry.view,
        holders: [object, ...entry.holders],
      };
    });
}

/** A list's items. */
export function itemEntries(entry: Entry): Entry[] {
  const schema = fieldsOf(schemaOf(entry).items);
  return (entry.value as unknown[]).map((value) => ({ ...entry, value, schema }));
}

/** Returns the values at a dotted path. A path that goes through an array has several values. */
export function entriesAt(entry: Entry, path: string): Entry[] {
  if (entry.path === path) return [entry];
  const inner = Array.isArray(entry.value) ? itemEntries(entry) : fieldEntries(entry);
  return inner.filter((one) => `${path}.`.startsWith(`${one.path}.`)).flatMap((one) => entriesAt(one, path));
}

/** The field that names a record: the declared `heading`, or else one with a usual name. */
export function nameEntryOf({ data }: Envelope, view: View): Entry | undefined {
  if (!isObject(data)) return undefined;
  return (view.heading ? [view.heading] : NAME_FIELDS).flatMap((path) =>
    entriesAt(rootEntry(data, view), path)
  )
    .find(({ value }) =>
      typeof value === "string"
        ? value.trim() && value.length <= LONGEST_NAME
        : view.heading && typeof value === "number"
    );
}

/** Returns a record's name, or else its resource and id. */
export function recordNameOf(record: Envelope, view: View): string {
  return String(nameEntryOf(record, view)?.value ?? kindAndId(record));
}

/** A record's kind and id, such as "Expense e5". */
export function kindAndId({ resource, id }: Pick<Envelope, "resource" | "id">): string {
  return `${humanize(resource)} ${id ?? ""}`.trim();
}

/** A record's fields, without the one that names it. */
export function otherEntries(record: Envelope, view: View): Entry[] {
  const name = nameEntryOf(record, view);
  return fieldEntries(rootEntry(record.data, view)).filter(({ path }) => path !== name?.path);
}
