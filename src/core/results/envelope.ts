import type { Blocked, Envelope } from "../../contract/wire.ts";
import type { Call, Loaded } from "../call/call.ts";
import type { Current } from "../declare/contexts.ts";
import type { RecordType } from "../declare/operation.ts";
import { recordActions } from "./next-actions.ts";
import { stampOf, stampOfStored } from "./stamp.ts";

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

  const blocked: Blocked[] | undefined = kind.returns === "items" ? undefined : [];
  // Once a write has been made, a hook that throws must not fail it.
  const actions = info.removes
    ? []
    : trace.during("actions", () => recordActions(call, { type, id, current }, kind.writes, blocked));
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

/** The envelope of a read that shows something other than the record's own view. */
export async function readEnvelope(call: Call, record: Loaded, view: unknown): Promise<Envelope> {
  const { type, current } = record;
  const stamp = type.wait && await stampOfStored(type, current);
  return recordEnvelope(call, { ...record, stamp }, await call.operation.view.parse(view));
}

// Formatting a time costs more than the rest of a small read, so each millisecond is formatted once.
let latest = { time: 0, text: "" };

/** The time, for an envelope's `at`. */
export function now(): string {
  const time = Date.now();
  if (time !== latest.time) latest = { time, text: new Date(time).toISOString() };
  return latest.text;
}
