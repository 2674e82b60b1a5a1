import { isObject } from "../../base/objects.ts";
import type { Call, Loaded } from "../call/call.ts";
import type { Blocked, CallResult, Envelope } from "../../contract/wire.ts";
import type { Current } from "../declare/contexts.ts";
import type { RecordType } from "../declare/operation.ts";
import type { Returned } from "../kinds/kind.ts";
import { encodeAttachments } from "./attachments.ts";
import { linksOf } from "./links.ts";
import { recordActions } from "./next-actions.ts";
import { stampOf } from "./stamp.ts";

/** Checks what `execute` returned against the declaration, and says what the caller may do next. */
export async function buildEnvelope(
  call: Call,
  record: Loaded | undefined,
  returned: unknown,
  entitlement?: unknown,
): Promise<CallResult> {
  const { operation: { kind, info, declared }, trace, ignored } = call;
  trace.step = "result";
  if (!isObject(returned) || !(kind.returns in returned)) {
    throw new TypeError(
      `\`${declared.execute ? "execute" : "load"}\` must return an object with \`${kind.returns}\``,
    );
  }
  const outcome = returned as unknown as Returned;
  const result = await kind.answer(call, outcome, record);
  if (declared.execute && !("items" in result) && outcome.attachments?.length) {
    result.attachments = await encodeAttachments(outcome.attachments);
  }
  const rules = call.runtime.links.get(info.name);
  if (rules && !("items" in result) && !result.removed) {
    const links = linksOf(call, rules, result, kind.writes);
    if (links.length) result.links = links;
  }
  if (entitlement !== undefined) result.entitlement = entitlement;
  if (ignored.length) result.ignored = ignored;
  if (info.ui) result.ui = { ...info.ui };
  return result;
}

/**
 * The envelope of one record, which must be in one of `states`. The `stamp` is computed from `data`, so a caller whose
 * `data` is not the record's own view passes the `stamp` in.
 */
export function recordEnvelope(
  call: Call,
  { type, id, current, stamp }: {
    type: RecordType;
    id: string | undefined;
    current: Current;
    stamp?: string;
  },
  data: unknown,
  states: readonly string[] = type.lifecycle.definition.states,
): Envelope {
  const { operation: { info, kind }, trace } = call;
  const { state, version } = current;
  if (id === undefined) throw new TypeError("The result has no `id`");
  if (!states.includes(state)) {
    throw new TypeError(`The result's state "${state}" is not one of ${states.join(", ")}`);
  }
  if (version != null && typeof version !== "string" && !Number.isFinite(version)) {
    throw new TypeError("A `version` must be a string or a number");
  }

  trace.step = "actions";
  const blocked: Blocked[] | undefined = kind.returns === "items" ? undefined : [];
  // Once a write has been made, a hook that throws must not fail it.
  const actions = info.removes ? [] : recordActions(call, { type, id, current }, kind.writes, blocked);
  trace.step = "result";
  const envelope: Envelope = {
    resource: type.name,
    id,
    state,
    data,
    allowed_next_actions: actions,
    at: now(),
  };
  if (version != null) envelope.version = version;
  if (info.removes) envelope.removed = true;
  if (blocked?.length) envelope.blocked = blocked;
  if (type.wait && !info.removes) {
    envelope.stamp = stamp ?? stampOf(type, current, data);
    const wait = actions.find(({ capability }) => capability === type.wait?.info.name);
    if (wait) wait.args.since = envelope.stamp;
  }
  return envelope;
}

// Formatting a time costs more than the rest of a small read, so each millisecond is formatted once.
let latest = { time: 0, text: "" };

/** The time, for an envelope's `at`. */
export function now(): string {
  const time = Date.now();
  if (time !== latest.time) latest = { time, text: new Date(time).toISOString() };
  return latest.text;
}
