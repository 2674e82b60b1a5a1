// A draft is the state of a form: a tree in the shape of the input's schema. Each part remembers its initial
// value and whether the person has changed it, so that an unchanged part is sent back exactly as it was.
import { type JsonFile, typeOf } from "../../../../base/json.ts";
import { fieldsOf, isObject, valueAt } from "../../../../base/objects.ts";
import type { FieldHints } from "../../../../contract/kit.ts";
import { isFileSchema } from "../../../../schema/file-form.ts";
import type { JsonSchema } from "../../../../schema/json-schema.ts";
import { defaultLabel } from "../labels.ts";

/** The position of a part in its form. */
export interface Place {
  name: string;
  /** Its dotted path, as field hints write it. */
  path: string;
  hints: FieldHints | undefined;
  label?: string;
  required: boolean;
  /** Its value in the record, or in whatever else the form starts from. */
  given?: unknown;
}

interface Part extends Place {
  /** The id of the element that its label and its error belong to. */
  id: string;
  label: string;
  /** Its schema, without null. */
  schema: JsonSchema;
  nullable: boolean;
  /** What it shows at first: what is given, or else the schema's default. */
  initial: unknown;
  /** Whether the person has changed this part itself, as opposed to a part inside it. */
  touched?: boolean;
  /** Whether the person has pressed "Leave empty". */
  leftEmpty?: boolean;
  error?: string;
}

/** A part that has one control. Its `text` is undefined until it is touched. */
export interface SingleDraft extends Part {
  kind: "single";
  text?: string;
  /** For an amount, the currency that it was typed or first shown in. It is empty if that was not known. */
  currency?: string;
  /** Whether the control holds a partly typed date, for which a browser reports an empty value. */
  isIncomplete?: boolean;
  /** Whether it is shown as a textarea. Once it is, it stays a textarea. */
  isLong?: boolean;
}

/** A file that the person picks. */
export interface FileDraft extends Part {
  kind: "file";
  file?: JsonFile;
  /** The file that was picked last, until it has been read. */
  reading?: File;
}

/** An object's fields. */
export interface ObjectDraft extends Part {
  kind: "object";
  fields: Draft[];
}

/** A list's rows. */
export interface ListDraft extends Part {
  kind: "list";
  rows: Draft[];
  /** How many rows it has ever had. */
  made: number;
}

/** A list of fixed choices. */
export interface ChoicesDraft extends Part {
  kind: "choices";
  chosen: unknown[];
}

/** A choice between shapes. Each keeps what was typed in it. */
export interface UnionDraft extends Part {
  kind: "union";
  /** The field whose value tells the variants apart, if one does. */
  discriminator: string | undefined;
  variants: Draft[];
  /** The index of the chosen variant, or -1. */
  chosen: number;
}

/** Any part of a form. */
export type Draft = SingleDraft | FileDraft | ObjectDraft | ListDraft | ChoicesDraft | UnionDraft;

let lastId = 0;

/** The draft for any schema. */
export function draftOf(declared: JsonSchema, place: Place): Draft {
  const { anyOf = [declared], ...notes } = declared;
  const variants = anyOf.filter(({ type }) => type !== "null");
  const schema = variants.length === 1 ? { ...variants[0], ...notes } : { ...notes, anyOf: variants };
  const nullable = variants.length < anyOf.length || takesAnything(declared) && place.given === null;
  // A view's field may have the same name as an input's, and another type.
  const given = place.given === null
    ? nullable ? null : undefined
    : hasTypeOf(schema, place.given)
    ? place.given
    : undefined;
  const initial = given === undefined ? schema.default : given;
  const label = place.label ?? schema.title ?? defaultLabel(place.name, place.hints?.[place.path]);
  const part: Part = { ...place, id: `field-${++lastId}`, label, schema, nullable, given, initial };

  if (isFileSchema(schema)) return fileDraft(part);
  if (hasFields(schema)) return objectDraft(part);
  if (schema.type === "array") return fieldsOf(schema.items).enum ? choicesDraft(part) : listDraft(part);
  const isUnion = variants.length > 1 && variants.some((one) => hasFields(one) || one.type === "array");
  return isUnion ? unionDraft(part, variants) : { ...part, kind: "single" };
}

/** A view may describe a file under the name of the input's field, but it never has the content. */
function fileDraft(part: Part): FileDraft {
  const { base64, text } = fieldsOf(part.given);
  const file = (base64 ?? text) === undefined ? undefined : part.given as JsonFile;
  return { ...part, kind: "file", given: file, initial: undefined, file };
}

function objectDraft(part: Part): ObjectDraft {
  const { schema: { properties = {}, required = [] }, path, hints, initial } = part;
  const fields = Object.entries(properties).map(([name, schema]) =>
    draftOf(schema, {
      name,
      path: path ? `${path}.${name}` : name,
      hints,
      required: required.includes(name),
      given: valueAt(initial, [name]),
    })
  );
  return { ...part, kind: "object", fields };
}

function choicesDraft(part: Part): ChoicesDraft {
  return { ...part, kind: "choices", chosen: [part.initial ?? []].flat() };
}

function listDraft(part: Part): ListDraft {
  const list: ListDraft = { ...part, kind: "list", rows: [], made: 0 };
  if (Array.isArray(part.initial)) { for (const given of part.initial) addRow(list, given); }
  else if (part.required && !part.nullable && part.schema.minItems) addRow(list);
  return list;
}

/** Adds a row to a list, and returns it. */
export function addRow(list: ListDraft, given?: unknown): Draft {
  const [{ name, path, hints }, items] = [list, fieldsOf(list.schema.items) as JsonSchema];
  const row = draftOf(items, {
    name,
    path,
    hints,
    label: `${items.title ?? list.label} ${++list.made}`,
    required: true,
    given,
  });
  list.rows.push(row);
  return row;
}

function unionDraft(part: Part, schemas: JsonSchema[]): UnionDraft {
  const { name, path, hints, label, initial } = part;
  const discriminator = Object.keys(schemas[0].properties ?? {}).find((key) => {
    const values = schemas.map((schema) => schema.properties?.[key]?.enum ?? []);
    return values.every(({ length }) => length) && new Set(values.flat()).size === values.flat().length;
  });
  const scores = schemas.map((schema) => initial == null ? -1 : closeness(schema, initial));
  const chosen = Math.max(...scores) < 0 ? -1 : scores.indexOf(Math.max(...scores));
  const variants = schemas.map((schema, index) =>
    draftOf(schema, {
      name,
      path,
      hints,
      label,
      required: true,
      given: index === chosen ? initial : undefined,
    })
  );
  return { ...part, kind: "union", discriminator, variants, chosen };
}

/** Counts the fields of a value that a schema declares. Returns -1 if the value does not match the schema. */
function closeness(schema: JsonSchema, value: unknown): number {
  if (!hasTypeOf(schema, value) || schema.enum?.includes(value) === false) return -1;
  const [{ properties = {}, required = [] }, object] = [schema, fieldsOf(value)];
  const shared = Object.keys(properties).filter((key) => Object.hasOwn(object, key));
  const fits = required.every((key) => shared.includes(key)) &&
    shared.every((key) => object[key] === null || closeness(properties[key], object[key]) >= 0);
  return fits ? shared.length : -1;
}

function hasFields({ properties = {} }: JsonSchema): boolean {
  return Object.keys(properties).length > 0;
}

function takesAnything({ type, anyOf, properties }: JsonSchema): boolean {
  return !type && !anyOf && !properties;
}

function hasTypeOf({ type, anyOf }: JsonSchema, value: unknown): boolean {
  if (anyOf) return anyOf.some((one) => hasTypeOf(one, value));
  return !type || (type === "integer" ? "number" : type) === typeOf(value);
}

/** The parts inside a part, as they are shown. */
export function partsOf(draft: Draft): Draft[] {
  if (draft.kind === "union") return draft.chosen < 0 ? [] : [draft.variants[draft.chosen]];
  return draft.kind === "object" ? draft.fields : draft.kind === "list" ? draft.rows : [];
}

/** A part, and every part inside it. */
export function allParts(draft: Draft): Draft[] {
  return [draft, ...partsOf(draft).flatMap(allParts)];
}

/** Whether the person has changed a part, or anything in it. */
export function isEdited(draft: Draft): boolean {
  return allParts(draft).some(({ touched }) => touched);
}

/** The part that an issue's path leads to, or the nearest one around it. */
export function partAt(draft: Draft, path: string[]): Draft {
  const [key, ...rest] = path;
  const parts = partsOf(draft);
  if (draft.kind === "union") {
    const inner = parts[0] && key !== draft.discriminator && partAt(parts[0], path);
    return inner && (inner !== parts[0] || inner.kind !== "object") ? inner : draft;
  }
  const inner = draft.kind === "list" ? parts[Number(key)] : parts.find(({ name }) => name === key);
  return inner ? partAt(inner, rest) : draft;
}

/** Empties an object that may be left out. */
export function clearObject(draft: ObjectDraft): void {
  Object.assign(draft, { touched: true, fields: objectDraft({ ...draft, initial: undefined }).fields });
}

/**
 * Applies a draft's edits to the draft of a newer record. Parts that the person changed keep their values,
 * and all other parts follow the record. `onClash` is called with each part that both have changed, and
 * with its value in the newer record.
 */
export function rebase(draft: Draft, newer: Draft, onClash: (part: Draft, value: unknown) => void): Draft {
  if (!isEdited(draft)) return newer;
  const rebaseAll = (parts: Draft[], newerParts: Draft[]): Draft[] =>
    parts.map((part, index) => rebase(part, newerParts[index], onClash));
  if (!draft.touched && isObject(newer.initial)) {
    if (draft.kind === "object" && newer.kind === "object") {
      return { ...newer, fields: rebaseAll(draft.fields, newer.fields) };
    }
    if (draft.kind === "union" && newer.kind === "union" && draft.chosen === newer.chosen) {
      return { ...newer, variants: rebaseAll(draft.variants, newer.variants) };
    }
  }
  if (JSON.stringify(draft.initial) !== JSON.stringify(newer.initial)) onClash(draft, newer.initial);
  return draft;
}
