import type { Action, CallResult } from "../core/contract/wire.ts";
import { type Refusal, resultFields } from "./outcome.ts";

/** A result that the card shows, with the call that gave it and the entry that `back` returns to. */
export interface HistoryEntry {
  envelope: CallResult;
  source?: Action;
  before?: HistoryEntry;
  /** A write has been made since the card last showed it. */
  outdated?: boolean;
  /** Its data is a query's own view, so it does not stand for the record. */
  ownView?: boolean;
}

/** Whether an action reads the page that follows a result. */
export function isNextPage(result: CallResult | undefined, action: Action): boolean {
  return !!result && "items" in result && result.next_cursor !== null &&
    action.args.cursor === result.next_cursor;
}

function isSameRecord(a: CallResult, b: CallResult): boolean {
  return a.resource === b.resource && resultFields(a).id === resultFields(b).id;
}

/**
 * Adds a result to the history. A next page extends its list, and the same record replaces its entry. A bulk
 * call's answer goes on top of its list, and a query's own view on top of its record.
 */
export function pushResult(
  from: HistoryEntry | undefined,
  envelope: CallResult,
  source: Action,
  { wrote = false, ownView = false } = {},
): HistoryEntry {
  if ("items" in envelope) {
    if (envelope.refused) return { envelope, source, before: from && { ...from, outdated: true } };
    if (!from || !("items" in from.envelope) || !isNextPage(from.envelope, source)) {
      return { envelope, source };
    }
    const items = new Map([...from.envelope.items, ...envelope.items].map((item) => [item.id, item]));
    return { ...from, envelope: { ...envelope, items: [...items.values()] } };
  }
  let before = from;
  while (before && isSameRecord(before.envelope, envelope) && (before.ownView || !ownView)) {
    before = before.before;
  }
  return { envelope, source, ownView, before: before && wrote ? { ...before, outdated: true } : before };
}

/** The previous entry. If that is a list, it keeps its pages, and the record in it is updated or removed. */
export function previousEntry({ envelope: left, before, ownView }: HistoryEntry): HistoryEntry | undefined {
  const list = before?.envelope;
  if (
    ownView || !list || !("items" in list) || "items" in left ||
    !list.items.some((item) => isSameRecord(item, left))
  ) {
    return before;
  }
  // A bulk call's answer keeps every record that it changed.
  const isGone = left.removed && !list.refused;
  const items = list.items.flatMap((item) => !isSameRecord(item, left) ? item : isGone ? [] : left);
  return { ...before, envelope: { ...list, items }, outdated: false };
}

/** Updates a record's state and actions from a refusal, for when it can't be read again. */
export function applyRefusal(entry: HistoryEntry, { details, allowed_next_actions }: Refusal): HistoryEntry {
  const { envelope } = entry;
  if ("items" in envelope || !allowed_next_actions || details?.id !== envelope.id) return entry;
  return { ...entry, envelope: { ...envelope, state: String(details.from), allowed_next_actions } };
}
