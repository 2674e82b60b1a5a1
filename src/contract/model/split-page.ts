// Some clients cut a large result in the middle, so a page that is too large for a model is sent in parts. Nothing
// is stored: the cursor of the next part names the author's page, which is read again, and a place in it.
import { digest } from "../../base/digest.ts";
import { isBlank } from "../../base/json.ts";
import { invalidInput, requireArguments } from "../arguments.ts";
import { bulkIdsOf } from "../bulk-ids.ts";
import type { CapabilityInfo } from "../kit.ts";
import type { Action, CallResult, Envelope, ListEnvelope } from "../wire.ts";

/** Where a part ended. Rows are named by short digests of their ids, since a model has to copy the cursor. */
interface Place {
  /** How many rows came before the place, and their digest. */
  read: number;
  readRows: string;
  /** The digest of the row after the place. */
  nextRow: string;
  /** How many rows came after the place, and their digest. */
  unread: number;
  unreadRows: string;
}

/** How large a page may be. */
export interface Budget {
  /** The limit, in bytes of JSON. */
  bytes: number;
  /** A page in the form in which the model gets it. */
  asSent(page: ListEnvelope): unknown;
}

const CURSOR = /^part-(\d+)-([\da-f]{8})-([\da-f]{8})-(\d+)-([\da-f]{8})(?:-(.+))?$/s;

/** Calls a list, and returns as much of its page as fits in the budget. */
export async function listInParts(
  info: CapabilityInfo,
  sent: unknown,
  budget: Budget,
  list: (args: unknown) => Promise<CallResult>,
): Promise<CallResult> {
  const { cursor: sentCursor, ...filters } = requireArguments(sent);
  const { place, cursor } = readCursor(sentCursor);
  const takesCursor = !!info.input_schema.properties?.cursor;
  if (!takesCursor && !isBlank(cursor)) {
    throw invalidInput([{ path: "cursor", message: "expected the cursor of a Next page action, or none" }]);
  }
  const page = await list(takesCursor && cursor !== undefined ? { ...filters, cursor } : filters);
  const fits = (page: ListEnvelope): boolean => sizeOf(budget.asSent(page)) <= budget.bytes;
  if (!("items" in page) || !place && fits(page)) return page;

  const ids = page.items.map(({ id }) => id!);
  const start = place ? startOf(ids, place) : 0;
  for (const name of page.ignored ?? []) delete filters[name];
  const partUpTo = (end: number): ListEnvelope => {
    const part = withItems(page, page.items.slice(start, end));
    if (end === ids.length) return part;
    const next_cursor = writeCursor(ids, end, cursor);
    const next = { capability: info.name, title: "Next page", args: { ...filters, cursor: next_cursor } };
    const others = part.allowed_next_actions.filter(({ capability }) => capability !== info.name);
    return { ...part, next_cursor, allowed_next_actions: [...others, next] };
  };

  // The rows' own sizes give a first guess, and the rest of the page then takes the room of a few.
  let end = start;
  for (let size = 0; end < ids.length && size <= budget.bytes; end++) size += sizeOf(page.items[end]);
  let part = partUpTo(end);
  while (end > start + 1 && !fits(part)) part = partUpTo(--end);
  return part;
}

/**
 * Where to go on, in a page that may have changed. A row is passed over only if that is known to be safe: either
 * the rows before the place are the same, or those after it are. Otherwise the page starts again.
 */
function startOf(ids: string[], { read, readRows, nextRow, unread, unreadRows }: Place): number {
  if (nameOf(ids.slice(0, read)) === readRows) return read;
  const next = ids.findIndex((id) => nameOf([id]) === nextRow);
  return next > 0 && nameOf(ids.slice(next, next + unread)) === unreadRows ? next : 0;
}

function writeCursor(ids: string[], end: number, authors: unknown): string {
  const [read, unread] = [ids.slice(0, end), ids.slice(end)];
  const place = ["part", read.length, nameOf(read), nameOf([unread[0]]), unread.length, nameOf(unread)];
  return [...place, ...isBlank(authors) ? [] : [authors]].join("-");
}

/** Separates a place from the author's own cursor. */
function readCursor(sent: unknown): { place?: Place; cursor: unknown } {
  const match = typeof sent === "string" && CURSOR.exec(sent.trimStart());
  if (!match) return { cursor: sent };
  const [, read, readRows, nextRow, unread, unreadRows, cursor] = match;
  return { place: { read: Number(read), readRows, nextRow, unread: Number(unread), unreadRows }, cursor };
}

/** A page with other rows. Its bulk actions are for those of them that offer the transition. */
function withItems(page: ListEnvelope, items: Envelope[]): ListEnvelope {
  const forItems = (action: Action): Action | [] => {
    if (!Array.isArray(action.args.ids) || !action.capability.endsWith("_many")) return action;
    const ids = bulkIdsOf(action.capability, items);
    return ids.length ? { ...action, args: { ids } } : [];
  };
  return { ...page, items, allowed_next_actions: page.allowed_next_actions.flatMap(forItems) };
}

function nameOf(ids: string[]): string {
  return digest(ids).slice(0, 8);
}

function sizeOf(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}
