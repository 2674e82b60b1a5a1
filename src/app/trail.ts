import type { Action, CallResult } from "../core/contract/wire.ts";
import type { Refusal } from "./outcome.ts";

/** A result on show, with the call that gave it and what was shown before. */
export interface Stop {
  envelope: CallResult;
  source?: Action;
  before?: Stop;
  /** A write has been made since it was left. */
  outdated?: boolean;
}

/** Whether an action reads the page that follows a result. */
export function isNextPage(result: CallResult | undefined, action: Action): boolean {
  return !!result && "items" in result && result.next_cursor !== null &&
    action.args.cursor === result.next_cursor;
}

function isSame(a: CallResult, b: CallResult): boolean {
  return a.resource === b.resource && Object(a).id === Object(b).id;
}

/** Where a result leads: further down a list, on with the same record, or to a new stop. */
export function advance(from: Stop | undefined, envelope: CallResult, source: Action, wrote = false): Stop {
  if ("items" in envelope) {
    if (!from || !("items" in from.envelope) || !isNextPage(from.envelope, source)) {
      return { envelope, source };
    }
    const items = new Map([...from.envelope.items, ...envelope.items].map((item) => [item.id, item]));
    return { ...from, envelope: { ...envelope, items: [...items.values()] } };
  }
  const before = from && isSame(from.envelope, envelope) ? from.before : from;
  return { envelope, source, before: before && wrote ? { ...before, outdated: true } : before };
}

/** The stop before. A list that holds the record gets it as it now stands, or loses it, and keeps its pages. */
export function retreat({ envelope: left, before }: Stop): Stop | undefined {
  const list = before?.envelope;
  if (!list || !("items" in list) || "items" in left || !list.items.some((item) => isSame(item, left))) {
    return before;
  }
  const items = list.items.flatMap((item) => !isSame(item, left) ? item : left.removed ? [] : left);
  return { ...before, envelope: { ...list, items }, outdated: false };
}

/** A record as a refusal says it stands, for when it can't be read again. */
export function corrected(stop: Stop, { details, allowed_next_actions }: Refusal): Stop {
  const { envelope } = stop;
  if ("items" in envelope || !allowed_next_actions || details?.id !== envelope.id) return stop;
  return { ...stop, envelope: { ...envelope, state: String(details.from), allowed_next_actions } };
}
