import type { Action, CallResult, ListEnvelope } from "../../contract/wire.ts";
import { isNamed } from "./names.ts";
import { type Refusal, resultFields } from "./outcome.ts";

/** A result that the card shows, with the call that returned it and the entry that `back` returns to. */
export interface StackEntry {
  envelope: CallResult;
  source?: Action;
  before?: StackEntry;
  /** A write has been made since the card last showed it. */
  outdated?: boolean;
  /** Its data is a query's own view, not the view of the record. */
  ownView?: boolean;
  /** How many pages a list has, if it has more than one. */
  pages?: number;
}

/** Whether an action reads the page that follows a result. */
export function isNextPage(result: CallResult | undefined, action: Action): boolean {
  return !!result && "items" in result && result.next_cursor !== null &&
    action.args.cursor === result.next_cursor;
}

/** The action that reads the page that follows a result. */
export function nextPageOf(result: CallResult): Action | undefined {
  return result.allowed_next_actions.find((action) => isNextPage(result, action));
}

function isSameRecord(a: CallResult, b: CallResult): boolean {
  return a.resource === b.resource && resultFields(a).id === resultFields(b).id;
}

/**
 * Adds a result to the back stack. A next page extends its list, and a result for the same record replaces
 * that record's entry. A bulk call's result goes on top of its list. A query's own view, and a list that a
 * record links to, go on top of the record.
 */
export function pushResult(
  from: StackEntry | undefined,
  envelope: CallResult,
  source: Action,
  { wrote = false, ownView = false } = {},
): StackEntry {
  if ("items" in envelope) {
    if (envelope.refused) return { envelope, source, before: from && { ...from, outdated: true } };
    if (!from) return { envelope, source };
    if (!("items" in from.envelope)) {
      const isLinked = from.envelope.links?.some(({ capability }) => capability === source.capability);
      return { envelope, source, before: isLinked ? from : undefined };
    }
    if (isNextPage(from.envelope, source)) {
      return { ...from, envelope: joinPages(from.envelope, envelope), pages: (from.pages ?? 1) + 1 };
    }
    const isFiltered = from.envelope.resource === envelope.resource && !from.envelope.refused;
    return { envelope, source, before: isFiltered ? from.before : undefined };
  }
  let before = from;
  while (before && isSameRecord(before.envelope, envelope) && (before.ownView || !ownView)) {
    before = before.before;
  }
  return { envelope, source, ownView, before: before && wrote ? { ...before, outdated: true } : before };
}

function joinPages(first: ListEnvelope, next: ListEnvelope): ListEnvelope {
  const items = new Map([...first.items, ...next.items].map((item) => [item.id, item]));
  // A page offers a bulk action only if one of its own rows does.
  const earlier = first.allowed_next_actions.filter((action) =>
    isNamed(action, "many") && !next.allowed_next_actions.some(({ title }) => title === action.title)
  );
  return {
    ...next,
    items: [...items.values()],
    allowed_next_actions: [...earlier, ...next.allowed_next_actions],
  };
}

/**
 * Returns an entry with a newly read result. A record keeps its attachments, because a read does not return
 * them.
 */
export function withFresh(
  { envelope: old, before }: StackEntry,
  envelope: CallResult,
  source?: Action,
): StackEntry {
  const { attachments } = resultFields(old);
  return { envelope: attachments ? { attachments, ...envelope } : envelope, source, before };
}

/** Marks an entry whose record can no longer be found. Its last view stays, without any actions. */
export function markGone(entry: StackEntry): StackEntry {
  if ("items" in entry.envelope) return entry;
  const { links: _links, blocked: _blocked, ...last } = entry.envelope;
  return { ...entry, envelope: { ...last, removed: true, allowed_next_actions: [] } };
}

/** The previous entry. If that is a list, it keeps its pages, and the record in it is updated or removed. */
export function previousEntry({ envelope: left, before, ownView }: StackEntry): StackEntry | undefined {
  const list = before?.envelope;
  if (
    ownView || !list || !("items" in list) || "items" in left ||
    !list.items.some((item) => isSameRecord(item, left))
  ) {
    return before;
  }
  // A bulk call's result keeps every record that it changed, including removed records.
  const isGone = left.removed && !list.refused;
  const items = list.items.flatMap((item) => !isSameRecord(item, left) ? item : isGone ? [] : left);
  return { ...before, envelope: { ...list, items }, outdated: false };
}

/** Updates a record's state and actions from a refusal, for when it can't be read again. */
export function applyRefusal(entry: StackEntry, { details, allowed_next_actions }: Refusal): StackEntry {
  const { envelope } = entry;
  if ("items" in envelope || !allowed_next_actions || details?.id !== envelope.id) return entry;
  return { ...entry, envelope: { ...envelope, state: String(details.from), allowed_next_actions } };
}
