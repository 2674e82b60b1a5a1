// The arguments of the next call, entered in the card's own form or as raw JSON. `state.json` mirrors the
// form, and is saved for the tab.
import { fieldsOf, isObject } from "../../../base/objects.ts";
import { parseJson } from "../../../base/json.ts";
import { card } from "../../../ui/card/browser/context.ts";
import { allParts, type Draft, type ObjectDraft } from "../../../ui/card/browser/draft/draft.ts";
import { formDraftOf } from "../../../ui/card/browser/draft/input.ts";
import { readForm, type ReadScope } from "../../../ui/card/browser/draft/read.ts";
import type { CapabilityInfo } from "../../../contract/kit.ts";
import { infoOf, state } from "./state.ts";

/** A call's arguments. */
export type Arguments = Record<string, unknown>;

/** The form of the chosen capability. */
export interface Form {
  info: CapabilityInfo;
  /** Undefined where there is nothing to fill in. */
  draft: ObjectDraft | undefined;
  /** The arguments that have no field, such as `if_version`. They are sent as they were given. */
  others: Arguments;
}

const WITHOUT_FIELD = ["if_version", "confirm_token"];

/** The form, once a capability is chosen. */
export let form: Form | undefined;

/** Begins the chosen capability's form, from the arguments in `state.json`. */
export function beginForm(): void {
  const info = infoOf(state.capability);
  if (!info) return void (form = undefined);
  const given = fieldsOf(parseJson(state.json));
  const fields = Object.entries(info.input_schema.properties ?? {}).filter(([name]) =>
    !WITHOUT_FIELD.includes(name)
  );
  const input = { properties: Object.fromEntries(fields), required: info.input_schema.required };
  const others = Object.entries(given).filter(([name]) => !Object.hasOwn(input.properties, name));
  form = {
    info,
    draft: fields.length ? formDraftOf(input, info, given) : undefined,
    others: Object.fromEntries(others),
  };
}

/**
 * Rebuilds the form after the kit or its data has changed. A field whose schema is unchanged keeps even
 * half-typed text. Each field is copied, because a picker caches its list by the identity of the field's
 * object.
 */
export function refreshForm(): void {
  const earlier = form?.info.name === state.capability ? form?.draft?.fields : undefined;
  beginForm();
  const shapeOf = ({ name, schema, required, nullable }: Draft): string =>
    JSON.stringify([name, schema, required, nullable]);
  if (!form?.draft) return;
  form.draft.fields = form.draft.fields.map((field) => ({
    ...earlier?.find((one) => shapeOf(one) === shapeOf(field)) ?? field,
  }));
}

/** What the form's fields need to know. A record's id gets a picker, as a reference does. */
export function scopeOf({ info }: Form): ReadScope {
  const { kind = "stateless", resource, fields } = info;
  const ids = kind === "bulk" ? "ids" : !["create", "list", "stateless"].includes(kind) && "id";
  return {
    locale: card,
    hints: { ...fields, ...ids && { [ids]: { references: resource } } },
    holders: [state.record?.resource === resource ? state.record.data : undefined],
  };
}

/** Writes to `state.json` the fields that are valid so far, and marks none as wrong. */
export function noteEdit(form: Form): void {
  const [draft, scope] = [structuredClone(form.draft!), scopeOf(form)];
  readForm(draft, scope);
  draft.fields = draft.fields.filter((field) => !allParts(field).some(({ error }) => error));
  state.json = JSON.stringify({ ...readForm(draft, scope), ...form.others }, null, 2);
}

/**
 * Parses the raw arguments. If they are not a JSON object, it sets `state.formError` and returns undefined.
 */
export function readRaw(): Arguments | undefined {
  try {
    const args: unknown = JSON.parse(state.json.trim() || "{}");
    if (isObject(args)) return args;
    state.formError = "The arguments must be a JSON object.";
  } catch (error) {
    state.formError = `The arguments are not valid JSON: ${fieldsOf(error).message}`;
  }
}

/** The arguments to send, or undefined if they have an error, which is then shown. */
export function readArguments(form: Form): Arguments | undefined {
  if (state.isRaw) return readRaw();
  const fields = form.draft ? readForm(form.draft, scopeOf(form)) : {};
  if (!fields) state.formError = "Correct the marked fields, or use raw JSON to send anything.";
  return fields && { ...fields, ...form.others };
}
