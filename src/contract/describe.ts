// Writes the text that a model reads. parse-text.ts reads it back, so the two change together.
import { fieldsOf, isObject } from "../base/objects.ts";
import { clip } from "../base/text.ts";
import { isApprovalLink } from "./approval-link.ts";
import { CONFIRM_TOOL } from "./card-manifest.ts";
import { confirmationOf } from "./error.ts";
import { filesLeftOut } from "./files.ts";
import {
  actionLabel,
  findOutline,
  mapLabels,
  mapRelated,
  type Outline,
  outlineFields,
  outlineOf,
  parseActionLabel,
  replaceOutline,
} from "./outline.ts";
import { DEFAULT_TEXT_BUDGET } from "./text-budget.ts";
import type { CallResult, Envelope, ErrorBody, ListEnvelope } from "./wire.ts";

const CUT_SHORT = "This is all that fits.";
const MAX_MESSAGE_LENGTH = 10_000;
const LISTED_LENGTH = 150;

/**
 * The default text for a model: compact JSON. Past `budget` characters it says what it leaves out, and it
 * always keeps the id, state, cursor and next capabilities.
 *
 * @example
 * ```ts
 * import { type CallResult, describeEnvelope } from "@afford/chat-kit";
 *
 * declare const result: CallResult;
 *
 * const text = describeEnvelope(result, 4000);
 * ```
 */
export function describeEnvelope(result: CallResult, budget: number = DEFAULT_TEXT_BUDGET): string {
  const whole = JSON.stringify(outlineOf(result, dataOf));
  if (whole.length <= budget) return whole;
  return JSON.stringify("items" in result ? shortPage(result, budget) : shortRecord(result, budget));
}

/** An author's text, followed by what a model needs in order to go on. */
export function describeWith(text: string, result: CallResult, budget: number): string {
  const outline = JSON.stringify(outlineOf(result));
  const room = budget - outline.length - 1;
  if (text.length <= room) return `${text}\n${outline}`;
  const note = ` [Cut short from ${text.length} characters. ${CUT_SHORT}]`;
  return `${clip(text, room - note.length)}${note}\n${outline}`;
}

/** A text that was cut to its budget, with another sentence on where the rest is. Undefined for a whole text. */
export function withNoteOnRest(text: string, note: string): string | undefined {
  const found = text.includes(CUT_SHORT) ? findOutline(text) : undefined;
  const isCut = found?.outline.omitted || found?.before.endsWith(`${CUT_SHORT}]\n`);
  if (!isCut) return undefined;
  const start = found!.outline.omitted ? text.lastIndexOf(CUT_SHORT) : found!.before.lastIndexOf(CUT_SHORT);
  return text.slice(0, start) + note + text.slice(start + CUT_SHORT.length);
}

/** The text for a refusal: its code, its message and what may be done instead. */
export function describeError(error: ErrorBody["error"]): string {
  const { code, message, details, allowed_next_actions: actions } = error;
  const parts = [`${code}: ${clip(message, MAX_MESSAGE_LENGTH)}`];
  // A card's next action is for the card alone.
  if (actions?.[0]?.capability === CONFIRM_TOOL) return `${parts[0]} (${details?.advice})`;
  // Clients that show only this text would lose the id, the link and the token.
  if (details?.error_id) parts.push(`(error id ${details.error_id})`);
  if (isApprovalLink(String(details?.url))) parts.push(`Link: ${details?.url}`);
  if (actions?.length) parts.push(`Allowed next: ${actions.map(actionLabel).join(", ")}`);
  const token = confirmationOf(error)?.args.confirm_token;
  if (token) parts.push(`(to confirm, repeat the call with confirm_token "${token}")`);
  if (token && filesLeftOut(error).length) parts.push(`(send ${filesLeftOut(error).join(", ")} again too)`);
  return parts.join(" ");
}

/** Rewrites the capabilities that a result's text names as next, which may have been written elsewhere. */
export function relabel(text: string, label: (capability: string) => string): string {
  function relabelEntry(entry: Outline): Outline {
    const { capability, action } = parseActionLabel(label(String(entry.capability)));
    return action ? { ...entry, capability, args: { ...fieldsOf(entry.args), action } } : entry;
  }
  return replaceOutline(
    text,
    (outline) =>
      mapRelated(
        mapLabels(outline, (name) => parseActionLabel(name).action ? name : label(name)),
        relabelEntry,
      ),
  );
}

function dataOf({ data }: Partial<Envelope>): unknown {
  return data;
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
  const bare = outlineOf(record);
  const omittedNote = (listed: string): string =>
    `Cut short or left out: ${listed}. ${CUT_SHORT} Ask for a smaller part.`;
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
  const bare = outlineOf({ ...page, items: [] });
  let room = budget - sizeOf(bare) - 300;
  const items: Outline[] = [];
  let whole = 0;
  for (const item of page.items) {
    const full = whole === items.length ? outlineFields(item, dataOf) : undefined;
    const shown = full && sizeOf(full) < room - budget / 4 ? full : outlineFields(item);
    if ((room -= sizeOf(shown) + 1) < 0) break;
    if (shown === full) whole++;
    items.push(shown);
  }
  const omitted =
    `Of ${page.items.length} items, ${whole} are shown whole, ${items.length - whole} without ` +
    `data, and ${page.items.length - items.length} are left out. ${CUT_SHORT} ` +
    "You can get a record by its id, or list fewer. next_cursor starts after all of these items.";
  return { ...bare, items, omitted };
}
