// Turns a draft into the arguments that the person means. Undefined stands for a field that is left out.
import { fieldsOf } from "../../../../base/objects.ts";
import { allParts, type Draft, isEdited, type ObjectDraft, partsOf, type SingleDraft } from "./draft.ts";
import { controlOf, initialTextOf, parseText, type Scope, scopeInside } from "./single.ts";

/** A scope, with the settings that are needed only to read a form. */
export interface ReadScope extends Scope {
  /**
   * Whether to ask before sending a null that the person did not choose, because it could erase a stored
   * value.
   */
  guardsNull?: boolean;
}

/**
 * Returns a form's arguments. If a field is invalid, it sets the `error` of that part and returns undefined.
 */
export function readForm(form: ObjectDraft, scope: ReadScope): Record<string, unknown> | undefined {
  for (const part of allParts(form)) part.error = undefined;
  const args = readFields(form, scope);
  for (const field of form.fields) {
    const isUnset = scope.isFilter
      ? args[field.name] === field.schema.default || !hasContent(field, scope)
      : field.initial === null && field.schema.default == null && !hasContent(field, scope);
    // An omitted top-level field keeps its stored value. A nested field would not, because its object is
    // replaced whole.
    if (isUnset && !field.required) delete args[field.name];
  }
  return allParts(form).some(({ error }) => error) ? undefined : args;
}

function read(draft: Draft, scope: ReadScope): unknown {
  if (draft.kind === "single" && draft.isIncomplete) return fail(draft, scope.locale.say("incompleteDate"));
  if (draft.kind === "file" && draft.reading) return fail(draft, scope.locale.say("fileNotRead"));
  if (!hasContent(draft, scope)) return readBlank(draft, scope);
  if (draft.kind === "file") return draft.file;
  const inside = { ...scope, guardsNull: scope.guardsNull && draft.kind === "object" && draft.required };
  if (draft.kind === "object") return readFields(draft, inside);
  if (draft.kind === "union") return read(draft.variants[draft.chosen], inside);
  if (draft.kind === "single") return readSingle(draft, scope);
  return checkCount(
    draft,
    draft.kind === "choices" ? draft.chosen : draft.rows.map((row) => read(row, inside)),
    scope,
  );
}

function readSingle(draft: SingleDraft, scope: ReadScope): unknown {
  // The text may be less precise than the value. For example, a time is shown without its seconds.
  if (isUnchanged(draft, scope)) return draft.initial;
  const { value, error } = parseText(draft, draft.text!, scope);
  return error ? fail(draft, error) : value;
}

function isUnchanged(draft: SingleDraft, scope: Scope): boolean {
  return draft.text === undefined || draft.text === initialTextOf(draft, scope);
}

function readFields(draft: ObjectDraft, scope: ReadScope): Record<string, unknown> {
  const { fields, schema, initial, path } = draft;
  const inside = { ...scope, ...scopeInside(draft, scope) };
  // The form does not show an open object's other keys, and must not lose them.
  const others = Object.entries(path && schema.additionalProperties ? fieldsOf(initial) : {})
    .filter(([name]) => !fields.some((field) => field.name === name));
  const entries = fields.map((field) => [field.name, read(field, inside)]);
  return Object.fromEntries([...entries, ...others].filter(([, value]) => value !== undefined));
}

function checkCount(draft: Draft, items: unknown[], { locale: { say } }: Scope): unknown {
  const [min, max] = [Number(draft.schema.minItems), Number(draft.schema.maxItems)];
  if (items.length < min) return fail(draft, say("tooFewItems", { min }));
  return items.length > max ? fail(draft, say("tooManyItems", { max })) : items;
}

/** Whether a part holds a value. A default inside an object is not enough to make that object count. */
export function hasContent(draft: Draft, scope: Scope): boolean {
  if (draft.kind === "file") return !!draft.file;
  if (!isEdited(draft)) return draft.initial != null;
  if (draft.kind === "single") {
    return isUnchanged(draft, scope) ? draft.initial != null : !!draft.text!.trim();
  }
  if (draft.kind === "choices") return draft.chosen.length > 0;
  if (draft.kind !== "object") return partsOf(draft).length > 0;
  return draft.fields.some((field) => (isEdited(field) || field.given != null) && hasContent(field, scope));
}

function readBlank(draft: Draft, scope: ReadScope): unknown {
  const [{ required, nullable, initial }, { say }] = [draft, scope.locale];
  const wasFilled = initial != null;
  if (initial === null && nullable) return null;
  if (!required && (!wasFilled || scope.isFilter)) return undefined;

  const isList = draft.kind === "list" || draft.kind === "choices";
  if (nullable && !(isList && wasFilled && !draft.schema.minItems)) {
    return wasFilled || draft.leftEmpty || !scope.guardsNull ? null : fail(draft, say("fillOrLeaveEmpty"));
  }
  if (isList) {
    // A required list starts with a row, whose own fields say best what is missing.
    const rows = partsOf(draft).map((row) => read(row, { ...scope, guardsNull: false }));
    return !required && draft.schema.minItems ? undefined : checkCount(draft, rows, scope);
  }
  if (draft.kind === "object") return required ? readFields(draft, scope) : undefined;
  const blank = draft.kind === "single" ? blankValueOf(draft, scope) : undefined;
  return blank === undefined && required ? fail(draft, say("required")) : blank;
}

/** Returns the value that an empty control stands for, if the schema accepts such a value. */
export function blankValueOf(draft: SingleDraft, scope: Scope): unknown {
  const { schema: { type, minLength, format, pattern, enum: choices }, text, required } = draft;
  const control = controlOf(draft, scope);
  if (control === "tick") return false;
  if (required && choices?.length === 1) return choices[0];
  const takesEmpty = control === "text" && type === "string" && !minLength && !format && !pattern;
  // Typing only spaces does not fill in a required field.
  return takesEmpty && !(required && text) ? "" : undefined;
}

function fail(draft: Draft, message: string): undefined {
  draft.error = message;
}
