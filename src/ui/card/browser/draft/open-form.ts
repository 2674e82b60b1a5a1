// A form remembers the record that it began with, so that it never overwrites a change that the person has not seen.
import { issuesOf, type Refusal } from "../../../runtime/outcome.ts";
import { fieldsOf, valueAt } from "../../../../base/objects.ts";
import type { CapabilityInfo } from "../../../../contract/kit.ts";
import type { Action, Envelope } from "../../../../contract/wire.ts";
import type { JsonSchema } from "../../../../schema/json-schema.ts";
import { type Draft, type ObjectDraft, partAt, rebase } from "./draft.ts";
import { formDraftOf } from "./input.ts";

/** The form of one action. */
export interface OpenForm {
  /** The action as it was offered when the form began, with the record's version then. */
  action: Action;
  info: CapabilityInfo | undefined;
  input: JsonSchema;
  draft: ObjectDraft;
  /** The record as it was then, if the action is a record's. */
  record: Envelope | undefined;
  /** For a bulk action, the fields that all its records agree on. */
  shared?: unknown;
  /** Whether the form fills the whole card, because it is not about the result that is shown. */
  standsAlone: boolean;
}

/** Begins a form, from its record's fields if the capability says so. */
export function beginForm(form: Omit<OpenForm, "draft">): OpenForm {
  return {
    ...form,
    draft: formDraftOf(form.input, form.info, form.info?.prefill ? form.record?.data : undefined),
  };
}

/** The fields that have the same value in each of these records. */
export function sharedFields([first, ...others]: Envelope[]): unknown {
  const isShared = ([name, value]: [string, unknown]): boolean =>
    others.every(({ data }) => JSON.stringify(valueAt(data, [name])) === JSON.stringify(value));
  return Object.fromEntries(Object.entries(fieldsOf(first?.data)).filter(isShared));
}

/** Updates a form to the latest version of its record, once the person has been told of the change. */
export function rebaseForm(form: OpenForm, action: Action, record: Envelope, clash: string): void {
  const newer = beginForm({ ...form, action, record });
  Object.assign(form, newer, { draft: rebase(form.draft, newer.draft, clash) });
}

/** Whether sending these arguments would undo a change that was made since the form began. */
export function wouldOverwrite({ draft, record }: OpenForm, args: Action["args"], now: Envelope): boolean {
  return draft.fields.some(({ name }) => {
    const [was, is, sent] = [record?.data, now.data, args].map((data) =>
      JSON.stringify(valueAt(data, [name]))
    );
    return is !== was && is !== sent;
  });
}

/** Shows a refusal's issues at their fields. Returns true if it has some, and every one has a field. */
export function placeIssues(form: ObjectDraft, error: Refusal): boolean {
  const placed = issuesOf(error).map(({ path, message }) => {
    const part = partAt(form, path.split("."));
    if (part !== form) part.error = message.replace(/^./, (first) => first.toUpperCase());
    return part !== form;
  });
  return placed.length > 0 && placed.every(Boolean);
}

/**
 * Returns the fields that the person cleared and that the record still has, because their schema accepts no
 * empty value.
 */
export function stillFilled({ draft }: OpenForm, args: Action["args"], saved: unknown): Draft[] {
  return draft.fields.filter(({ name, given }) =>
    given != null && !Object.hasOwn(args, name) && valueAt(saved, [name]) != null
  );
}
