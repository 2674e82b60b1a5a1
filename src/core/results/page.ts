import { toJson } from "../../base/json.ts";
import type { Call } from "../call/call.ts";
import { asName } from "../call/identity.ts";
import { mayUse } from "../call/permissions.ts";
import { stateRefusal } from "../call/rules.ts";
import { bulkIdsOf } from "../../contract/bulk-ids.ts";
import type { Action, Envelope, ListEnvelope } from "../../contract/wire.ts";
import type { Current } from "../declare/contexts.ts";
import type { RecordType } from "../declare/operation.ts";
import { withNewState } from "../declare/renamed.ts";
import { now, recordEnvelope } from "./envelope.ts";
import { actionFor } from "./next-actions.ts";

/** What a list's `execute` returns. */
export interface ReturnedPage {
  items?: (Current & { id?: unknown })[];
  next_cursor?: unknown;
  total?: unknown;
}

/** The envelope of a page of records. */
export async function pageOf(call: Call, type: RecordType, returned: ReturnedPage): Promise<ListEnvelope> {
  if (!Array.isArray(returned.items)) throw new TypeError("A list's `items` must be an array");
  if ("nextCursor" in returned && !("next_cursor" in returned)) {
    throw new TypeError("A list's cursor is spelt `next_cursor`");
  }
  const items: Envelope[] = [];
  for (const row of returned.items) {
    const current = withNewState(type, row);
    const data = await call.operation.view.parse(current.view);
    const item = recordEnvelope(call, { type, id: asName(current.id), current }, data);
    if (type.ui) item.ui = { ...type.ui };
    items.push(item);
  }
  const next_cursor = asName(returned.next_cursor) ?? null;
  const allowed_next_actions = pageActions(call, type, items, next_cursor);
  const page: ListEnvelope = { resource: type.name, items, next_cursor, allowed_next_actions, at: now() };
  if (returned.total == null) return page;
  // Database drivers give a count as a BigInt, or as text.
  if (!/^\d{1,15}$/.test(asName(returned.total) ?? "")) {
    throw new TypeError("A list's `total` must be a whole number");
  }
  return { ...page, total: Number(returned.total) };
}

/** What this caller may do from a list: create a record, run a bulk transition, or get the next page. */
function pageActions(
  call: Call,
  { create, bulks }: RecordType,
  items: Envelope[],
  cursor: string | null,
): Action[] {
  const { operation: { info, input }, principal } = call;
  const actions: Action[] = [];
  if (create && mayUse(call, create) && !stateRefusal(create, undefined, principal)) {
    actions.push(actionFor(create, {}));
  }
  for (const bulk of bulks) {
    const ids = bulkIdsOf(bulk.info.name, items);
    if (ids.length && mayUse(call, bulk)) actions.push(actionFor(bulk, { ids }));
  }
  if (cursor !== null && input.json.properties?.cursor) {
    const args = toJson({ ...call.args, cursor }) as Action["args"];
    actions.push({ capability: info.name, title: "Next page", args });
  }
  return actions;
}
