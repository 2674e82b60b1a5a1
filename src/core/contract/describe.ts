import { isObject } from "../../base/objects.ts";
import { clip } from "../../base/text.ts";
import { confirmationOf, type ErrorBody } from "./error.ts";
import type { Action, CallResult, Envelope, ListEnvelope } from "./wire.ts";

/** How many characters of text a result gives a model, unless the kit says otherwise. */
export const TEXT_BUDGET = 20_000;

const IN_FULL = "The structured result has all of it.";
const LISTED_LENGTH = 150;

/**
 * The default text for a model: compact JSON. Past `budget` characters it says what it leaves out, and it
 * always keeps the id, state, cursor and next capabilities.
 */
export function describeEnvelope(result: CallResult, budget: number = TEXT_BUDGET): string {
  const whole = JSON.stringify(outline(result, (record) => record.data));
  if (whole.length <= budget) return whole;
  return JSON.stringify("items" in result ? shortPage(result, budget) : shortRecord(result, budget));
}

/** An author's text, followed by what a model needs in order to go on. */
export function describeWith(text: string, result: CallResult, budget: number): string {
  const standing = JSON.stringify(outline(result, () => undefined));
  const room = budget - standing.length - 1;
  if (text.length <= room) return `${text}\n${standing}`;
  const note = ` [Cut short from ${text.length} characters. ${IN_FULL}]`;
  return `${clip(text, room - note.length)}${note}\n${standing}`;
}

/** The text for a refusal: its code, its message and what may be done instead. */
export function describeError(error: ErrorBody["error"]): string {
  const { code, message, details, allowed_next_actions: actions } = error;
  const parts = [`${code}: ${clip(message, TEXT_BUDGET / 2)}`];
  // Hosts that show only this text would lose the id and the token.
  if (details?.error_id) parts.push(`(error id ${details.error_id})`);
  if (actions?.length) parts.push(`Allowed next: ${actions.map(actionLabel).join(", ")}`);
  const token = confirmationOf(error)?.args.confirm_token;
  if (token) {
    parts.push(`(ask the person first; if they agree, repeat the call with confirm_token "${token}")`);
  }
  return parts.join(" ");
}

/** How text names an action. One for a grouped tool is `expense action=pay`. */
export function actionLabel({ capability, args }: Action): string {
  return typeof args?.action === "string" ? `${capability} action=${args.action}` : capability;
}

/** Rewrites the capabilities that a result's text names as next, which may have been written elsewhere. */
export function relabel(text: string, label: (capability: string) => string): string {
  // In users' text the quotes would be escaped, so this finds only the lists that `outline` wrote.
  return text.replace(
    /("allowed_next_actions":\[)((?:"[\w-]+",?)+)\]/g,
    (_, start: string, list: string) => `${start}${list.replace(/[\w-]+/g, label)}]`,
  );
}

type Outline = Record<string, unknown>;

function outline(result: CallResult, dataOf: (record: Envelope) => unknown): Outline {
  const { resource, ignored, entitlement } = result;
  if (!("items" in result)) return { resource, ignored, ...recordOutline(result, dataOf(result)) };
  const items = result.items.map((item) => recordOutline(item, dataOf(item)));
  return {
    resource,
    ignored,
    items,
    next_cursor: result.next_cursor,
    entitlement,
    allowed_next_actions: names(result),
  };
}

function recordOutline(record: Envelope, data: unknown): Outline {
  const { id, state, version, replayed, removed, entitlement } = record;
  const attachments = record.attachments?.map(({ name, mime_type }) => ({ name, mime_type }));
  return {
    id,
    state,
    version,
    replayed,
    removed,
    data,
    attachments,
    entitlement,
    allowed_next_actions: names(record),
  };
}

function names(result: CallResult): string[] {
  return result.allowed_next_actions.map(actionLabel);
}

function sizeOf(value: unknown): number {
  return JSON.stringify(value)?.length ?? 0;
}

/** Keeps the smallest fields whole, and as much of the next as there is room for. */
function shortRecord(record: Envelope, budget: number): Outline {
  const { data } = record;
  const fields = (isObject(data) ? Object.entries(data) : [["data", data] as const])
    .map(([key, value]) => ({ key, value, size: sizeOf({ [key]: value }) }))
    .sort((a, b) => a.size - b.size);
  const bare = outline(record, () => undefined);
  const omittedNote = (listed: string): string =>
    `Cut short or left out: ${listed}. ${IN_FULL} Or ask for a smaller part.`;
  let room = budget - sizeOf({ ...bare, data: {}, omitted: omittedNote("") }) - LISTED_LENGTH;

  const kept: [string, unknown][] = [];
  const cut: string[] = [];
  for (const { key, value, size } of fields) {
    if (size <= room) kept.push([key, value]);
    else {
      cut.push(`${clip(key, 30).replace(/[\p{C}"\\]/gu, "?")} (${size} characters)`);
      const start = room > 0 && startOf(value, room - sizeOf({ [key]: 0 }));
      if (start) kept.push([key, start]);
    }
    room -= size;
  }
  return {
    ...bare,
    data: Object.fromEntries(kept),
    omitted: omittedNote(clip(cut.join(", "), LISTED_LENGTH)),
  };
}

/** As much of a value, as text, as fits in `room` characters of JSON. */
function startOf(value: unknown, room: number): string | undefined {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  // Escapes take room too.
  for (let length = room; length > 20; length *= 0.8) {
    if (sizeOf(clip(text, length)) <= room) return clip(text, length);
  }
}

/** Keeps the first items whole, and then only the ids and states, as far as there is room. */
function shortPage(page: ListEnvelope, budget: number): Outline {
  const bare = outline({ ...page, items: [] }, () => undefined);
  let room = budget - sizeOf(bare) - 300;
  const items: Outline[] = [];
  let whole = 0;
  for (const item of page.items) {
    const full = whole === items.length ? recordOutline(item, item.data) : undefined;
    const shown = full && sizeOf(full) < room - budget / 4 ? full : recordOutline(item, undefined);
    if ((room -= sizeOf(shown) + 1) < 0) break;
    if (shown === full) whole++;
    items.push(shown);
  }
  const omitted =
    `Of ${page.items.length} items, ${whole} are shown whole, ${items.length - whole} without ` +
    `data, and ${page.items.length - items.length} are left out. ${IN_FULL} ` +
    "Or get a record by its id, or list fewer: next_cursor starts after them all.";
  return { ...bare, items, omitted };
}
