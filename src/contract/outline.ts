// The outline is the line of JSON in a result's text that tells a model where things stand.
import { parseJson } from "../base/json.ts";
import { fieldsOf, isObject } from "../base/objects.ts";
import { clip } from "../base/text.ts";
import type { Action, CallResult, Envelope, ListEnvelope } from "./wire.ts";

/** The fields of an outline, or of one of its items. */
export type Outline = Record<string, unknown>;

/** Gives the data to show for a result, or for the item at `index` of a page. */
type DataOf = (record: Partial<Envelope>, index?: number) => unknown;

/** How many links the text shows. The structured result has them all. */
const MAX_LINKS = 20;

/** The outline of a result. It has no data unless `dataOf` gives some. */
export function outlineOf(result: CallResult, dataOf?: DataOf): Outline {
  return { resource: result.resource, ignored: result.ignored, ...outlineFields(result, dataOf) };
}

/**
 * The fields of a record, a page or a page's item, in the order that a model reads them. All
 * readers pass on the fields that they don't know.
 */
export function outlineFields(
  result: Partial<Envelope & ListEnvelope>,
  dataOf?: DataOf,
  index?: number,
): Outline {
  return {
    id: result.id,
    state: result.state,
    version: result.version,
    stamp: index === undefined ? result.stamp : undefined,
    replayed: result.replayed,
    removed: result.removed,
    data: dataOf?.(result, index),
    attachments: result.attachments?.map(({ name, mime_type }) => ({ name, mime_type })),
    items: result.items?.map((item, index) => outlineFields(item, dataOf, index)),
    next_cursor: result.next_cursor,
    total: result.total,
    refused: result.refused?.map(({ id, error: { code, message } }) => ({
      id,
      error: { code, message: clip(message, 150) },
    })),
    entitlement: result.entitlement,
    links: result.links?.slice(0, MAX_LINKS).map(({ capability, args, field }) => ({
      capability,
      args,
      field,
    })),
    blocked: result.blocked?.map(({ capability, args, reason }) => ({
      capability,
      args,
      reason: clip(reason, 300),
    })),
    allowed_next_actions: result.allowed_next_actions?.map(actionLabel),
  };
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
    const labels = owner.allowed_next_actions;
    return Array.isArray(labels)
      ? { ...owner, allowed_next_actions: labels.map((label) => replace(String(label), owner)) }
      : owner;
  };
  const copy = mapOwnLabels(outline);
  if (Array.isArray(copy.items)) copy.items = copy.items.map((item) => mapOwnLabels(fieldsOf(item)));
  return copy;
}

/** Copies an outline and its items, with each link and each blocked transition replaced. */
export function mapRelated(outline: Outline, replace: (entry: Outline) => Outline): Outline {
  const copy = { ...outline };
  for (const field of ["links", "blocked"]) {
    if (Array.isArray(copy[field])) copy[field] = copy[field].map((entry) => replace(fieldsOf(entry)));
  }
  if (Array.isArray(copy.items)) copy.items = copy.items.map((item) => mapRelated(fieldsOf(item), replace));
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
