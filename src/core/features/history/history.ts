import { toJson } from "../../../base/json.ts";
import { fieldsOf, isObject } from "../../../base/objects.ts";
import { clip } from "../../../base/text.ts";
import type { HistoryEntry } from "../../../contract/history.ts";
import type { Envelope } from "../../../contract/wire.ts";
import type { Call, Follower, Loaded } from "../../call/call.ts";
import { synchronous } from "../../call/hooks.ts";
import { asName, asVersion, recordKeyOf, shownName } from "../../call/identity.ts";
import type { Current } from "../../declare/contexts.ts";
import { now, readEnvelope } from "../../results/envelope.ts";
import type { Attempt } from "../../scope/attempt.ts";
import { type NewEntry, recordName } from "../../storage/history-store.ts";

const PAGE_SIZE = 50;
const MAX_SUMMARY_LENGTH = 500;

/** What one `execute` did to one record. */
interface Change {
  call: Call;
  after: Loaded;
  /** The state before, or null for a new record. */
  from: string | null;
  summary: string | undefined;
  /** How many changes had ended when this one began. */
  began: number;
}

/** Stores an entry for a write and for each of its inner calls: in the write's transaction if it can, or else after it. */
export async function followWithHistory(
  outer: Call,
  record: Loaded | undefined,
  attempt: Attempt,
): Promise<Follower> {
  const { history } = outer.runtime;
  const connection = attempt.transaction?.connection;
  const joined = connection ? history.within?.(connection) : undefined;
  const needsPlace = !record && !joined && outer.operation.type?.hooks.history;
  const place = needsPlace ? await attempt.once("history", () => reserve(outer)) : undefined;
  const changes: Change[] = [];

  return {
    step: "history",
    track(call, before): ((after: Loaded) => void) | undefined {
      if (!call.operation.type?.hooks.history) return undefined;
      const [from, began] = [before?.current.state ?? null, changes.length];
      const summary = before && summaryOf(call, before.current);
      return (after) =>
        changes.push({
          call,
          after,
          from,
          began,
          summary: before ? summary : summaryOf(call, after.current),
        });
    },
    async beforeCommit(): Promise<void> {
      if (joined && changes.length) await joined.append(entriesOf(outer, changes, place));
    },
    async afterWrite(isCertain): Promise<void> {
      if (!joined && changes.length && isCertain) await history.append(entriesOf(outer, changes, place));
    },
  };
}

/** A store that fails here must not fail the write. The entry is then added as the newest. */
async function reserve({ runtime, trace }: Call): Promise<string | undefined> {
  try {
    return await runtime.history.reserve();
  } catch (error) {
    trace.report(error, "history");
  }
}

function entriesOf(outer: Call, changes: Change[], place: string | undefined): NewEntry[] {
  const entries = changes.map((change): NewEntry => ({
    record: recordKeyOf(change.after, change.call.principal),
    entry: entryOf(outer, change),
    isFirst: false,
  }));
  for (const [index, { call, from, began }] of changes.entries()) {
    if (from !== null) continue;
    // The entry of a `create` follows those of its inner calls, which may have changed the new record.
    const name = recordName(entries[index].record);
    const first = entries.slice(began).find(({ record }) => recordName(record) === name)!;
    first.isFirst = true;
    if (call === outer) first.place = place;
  }
  return entries;
}

/** The entry for a change. `outer` is the call that came from a surface, which alone has credentials. */
function entryOf(outer: Call, { call, after: { current }, from, summary }: Change): HistoryEntry {
  const { runtime: { hooks }, operation: { info }, options, principal, trace } = call;
  return toJson({
    at: now(),
    capability: info.name,
    title: info.title,
    from,
    to: current.state,
    version: asVersion(current.version),
    caller: shownName(hooks, principal, trace.token),
    client_id: asName(outer.auth?.clientId),
    surface: options.surface ?? "direct",
    call_id: trace.callId,
    parent_id: trace.parentId,
    summary,
  }) as HistoryEntry;
}

function summaryOf({ operation: { declared }, input, trace }: Call, current: Current): string | undefined {
  try {
    const text = synchronous("summary", declared.summary?.(input, current));
    if (text != null && typeof text !== "string") throw new TypeError("`summary` must return a string");
    return text && clip(text.replace(/[\s\p{Cc}]+/gu, " ").trim(), MAX_SUMMARY_LENGTH) || undefined;
  } catch (error) {
    trace.report(error, "history");
  }
}

/** Reads a page of one record's history. */
export async function readHistory(call: Call, record: Loaded): Promise<Envelope> {
  const { runtime, operation: { info }, principal, input, trace } = call;
  const cursor = fieldsOf(input).cursor as string | undefined;
  const page = await trace.during(
    "history",
    () => runtime.history.read(recordKeyOf(record, principal), { limit: PAGE_SIZE, cursor }),
  );

  const { history } = record.type.hooks;
  const showsCallers = isObject(history) && history.callers === true;
  const entries = showsCallers
    ? page.entries
    : page.entries.map(({ caller: _, client_id: __, ...entry }) => entry);
  const envelope = await readEnvelope(call, record, { entries, next_cursor: page.next_cursor });
  if (page.next_cursor !== null) {
    const args = { id: record.id, cursor: page.next_cursor };
    envelope.allowed_next_actions.push({ capability: info.name, title: "Older entries", args });
  }
  return envelope;
}
