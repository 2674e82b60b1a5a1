import { toJson } from "../../../base/json.ts";
import type { Call } from "../../call/call.ts";
import type { Change } from "../../call/change.ts";
import { asName, callerName } from "../../call/identity.ts";
import { now } from "../../results/envelope.ts";
import type { HistoryEntry } from "../../storage/history-store.ts";

/** The entry for a change. `outer` is the call that came from a surface, which alone has credentials. */
export function entryFor(outer: Call, { call, record: { current }, from, summary }: Change): HistoryEntry {
  const { runtime: { hooks }, operation: { info }, options, principal, trace } = call;
  return toJson({
    at: now(),
    capability: info.name,
    title: info.title,
    from,
    to: current.state,
    version: typeof current.version === "number" ? current.version : asName(current.version),
    caller: callerName(hooks, principal),
    client_id: asName(outer.auth?.clientId),
    surface: options.surface ?? "direct",
    call_id: trace.callId,
    parent_id: trace.parentId,
    summary,
  }) as HistoryEntry;
}
