// A form remembers the record that it began with, so that it never overwrites a change that the person has not seen.
import { issuesOf, type Refusal } from "../../../runtime/outcome.ts";
import { fieldsOf, valueAt } from "../../../../base/objects.ts";
import type { CapabilityInfo } from "../../../../contract/kit.ts";
import type { Action, Envelope } from "../../../../contract/wire.ts";
import type { JsonSchema } from "../../../../schema/json-schema.ts";
import { allParts, type Draft, type ObjectDraft, partAt, rebase } from "./draft.ts";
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
  /** The arguments of each attempt to send it. An attempt whose response was lost may have changed the record. */
  attempts: Action["args"][];
  /** Whether its record is being read, just before it is sent. */
  isChecking?: boolean;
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
  const draft = rebase(form.draft, newer.draft, (part, value) => {
    const isOwn = form.attempts.some((args) => jsonAt(args, part.path) === JSON.stringify(value));
    if (!isOwn) part.error = clash;
  });
  Object.assign(form, newer, { draft });
}

/** The paths in its record that a form relies on: those that it began from, and the currencies of its amounts. */
export function pathsReliedOn(draft: ObjectDraft, info: CapabilityInfo | undefined): string[] {
  const currencies = allParts(draft).map(({ path }) => info?.fields?.[path]?.currency)
    .flatMap((currency) => typeof currency === "object" ? currency.field : []);
  return [...info?.prefill ? draft.fields.map(({ name }) => name) : [], ...currencies];
}

/** Whether sending these arguments would undo or ignore a change between two reads of a record. */
export function wouldOverwrite(
  paths: string[],
  before: Envelope,
  now: Envelope,
  args: Action["args"],
): boolean {
  return paths.some((path) => {
    const [was, is, sent] = [before.data, now.data, args].map((data) => jsonAt(data, path));
    return is !== was && is !== sent;
  });
}

function jsonAt(data: unknown, path: string): string | undefined {
  return JSON.stringify(valueAt(data, [path]) ?? valueAt(data, path.split(".")));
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
