// The outline is the line of JSON in a result's text that tells a model where things stand.
import { parseJson } from "../../base/json.ts";
import { fieldsOf, isObject } from "../../base/objects.ts";
import type { Action, CallResult, Envelope, ListEnvelope } from "./wire.ts";

/** The fields of an outline, or of one of its items. */
export type Outline = Record<string, unknown>;

/** Gives the data to show for a result, or for the item at `index` of a page. */
type DataOf = (record: Partial<Envelope>, index?: number) => unknown;

/** The fields that hold actions. They are written last, as labels, and are relabelled and read back. */
const ACTION_LISTS = ["allowed_next_actions"] as const;

/** The outline of a result. It has no data unless `dataOf` gives some. */
export function outlineOf(result: CallResult, dataOf?: DataOf): Outline {
  return { resource: result.resource, ignored: result.ignored, ...outlineFields(result, dataOf) };
}

/**
 * The fields of a record, a page or a page's item, in the order that a model reads them. To add a field, add
 * it here, or to `ACTION_LISTS` if it holds actions. All readers pass on the fields that they don't know.
 */
export function outlineFields(
  result: Partial<Envelope & ListEnvelope>,
  dataOf?: DataOf,
  index?: number,
): Outline {
  const outline: Outline = {
    id: result.id,
    state: result.state,
    version: result.version,
    replayed: result.replayed,
    removed: result.removed,
    data: dataOf?.(result, index),
    attachments: result.attachments?.map(({ name, mime_type }) => ({ name, mime_type })),
    items: result.items?.map((item, index) => outlineFields(item, dataOf, index)),
    next_cursor: result.next_cursor,
    entitlement: result.entitlement,
  };
  for (const field of ACTION_LISTS) outline[field] = result[field]?.map(actionLabel);
  return outline;
}

/** Splits a text at its outline, if it has one. `after` is empty unless a wrapper has added lines. */
export function findOutline(text: string): { before: string; outline: Outline; after: string } | undefined {
  const start = text.lastIndexOf('\n{"resource":') + 1;
  const [line] = text.slice(start).split("\n", 1);
  const outline = parseJson(line);
  if (!isObject(outline) || !Array.isArray(outline.allowed_next_actions)) return undefined;
  return { before: text.slice(0, start), outline, after: text.slice(start + line.length) };
}

/** Replaces the outline in a text. A text with no outline stays as it is. */
export function replaceOutline(text: string, replace: (outline: Outline) => Outline): string {
  const found = findOutline(text);
  return found ? found.before + JSON.stringify(replace(found.outline)) + found.after : text;
}

/** Copies an outline and its items, with each action's label replaced. `owner` is the one that lists it. */
export function mapLabels(outline: Outline, replace: (label: string, owner: Outline) => unknown): Outline {
  const mapOwnLabels = (owner: Outline): Outline => {
    const copy = { ...owner };
    for (const field of ACTION_LISTS) {
      const labels = owner[field];
      if (Array.isArray(labels)) copy[field] = labels.map((label) => replace(String(label), owner));
    }
    return copy;
  };
  const copy = mapOwnLabels(outline);
  if (Array.isArray(copy.items)) copy.items = copy.items.map((item) => mapOwnLabels(fieldsOf(item)));
  return copy;
}

/** How text names an action. One for a grouped tool is `expense action=pay`. */
export function actionLabel({ capability, args }: Action): string {
  return typeof args?.action === "string" ? `${capability} action=${args.action}` : capability;
}

/** Reads what `actionLabel` wrote. */
export function parseActionLabel(label: string): { capability: string; action?: string } {
  const [capability, action] = label.split(" action=");
  return { capability, action };
}
