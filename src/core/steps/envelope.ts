import { toJson } from "../../base/json.ts";
import { isObject } from "../../base/objects.ts";
import type { Call } from "../call.ts";
import type { CapabilityInfo } from "../contract/kit.ts";
import {
  type Action,
  type CallResult,
  type Envelope,
  type ListEnvelope,
  STATELESS,
} from "../contract/wire.ts";
import type { Attaching, Current } from "../declare/declarations.ts";
import { asName } from "./access.ts";
import { encodeAttachments } from "./attachments.ts";
import { listActions, openActions, recordActions } from "./next-actions.ts";

/** Whatever any kind of `execute` may return. */
interface Outcome extends Current, Attaching {
  id?: unknown;
  data?: unknown;
  allowed_next_actions?: Action[];
  items?: Outcome[];
  next_cursor?: unknown;
}

/** Holds what `execute` returned to the declaration, and says what the caller may do next. */
export async function buildEnvelope(call: Call, returned: unknown): Promise<CallResult> {
  call.step = "result";
  const { kind, info, view } = call.operation;
  const field = kind === "list" ? "items" : kind === "stateless" ? "data" : "view";
  if (!isObject(returned) || !(field in returned)) {
    throw new TypeError(`\`${kind === "get" ? "load" : "execute"}\` must return an object with \`${field}\``);
  }
  const outcome = returned as unknown as Outcome;
  if (kind === "create" || kind === "stateless") call.id = asName(outcome.id);

  let result: CallResult;
  if (kind === "list") {
    result = await page(call, outcome);
  } else {
    const data = await view.parse(outcome[field]);
    // A query changes nothing, so the record stands as it was loaded.
    const standing = kind === "query" ? call.current! : outcome;
    result = kind === "stateless" ? stateless(call, outcome, data) : record(call, call.id, standing, data);
    if (kind !== "get" && outcome.attachments?.length) {
      result.attachments = await encodeAttachments(outcome.attachments);
    }
  }
  if (call.grant?.view !== undefined) result.entitlement = call.grant.view;
  if (call.ignored.length) result.ignored = call.ignored;
  return withUi(result, info.ui);
}

function record(call: Call, id: string | undefined, standing: Current, data: unknown): Envelope {
  const { kind, info, record } = call.operation;
  const { version } = standing;
  const state = info.removes ? standing.state ?? info.to?.[0] ?? call.current!.state : standing.state;
  const states = kind === "transition"
    ? info.to ?? [call.current!.state]
    : record!.lifecycle.definition.states;
  if (id === undefined) throw new TypeError("The result has no `id`");
  if (!states.includes(state)) {
    throw new TypeError(`The result's state "${state}" is not one of ${states.join(", ")}`);
  }
  if (kind === "transition" && !info.removes && version == null && call.current!.version != null) {
    throw new TypeError("`load` returned a `version`, so `execute` must return one too");
  }
  if (version != null && typeof version !== "string" && !Number.isFinite(version)) {
    throw new TypeError("A `version` must be a string or a number");
  }

  call.step = "actions";
  const allowed_next_actions = info.removes ? [] : recordActions(call, id, standing);
  call.step = "result";
  const envelope: Envelope = { resource: info.resource, id, state, data, allowed_next_actions, at: now() };
  if (version != null) envelope.version = version;
  if (info.removes) envelope.removed = true;
  return envelope;
}

function stateless(call: Call, outcome: Outcome, data: unknown): Envelope {
  const offered = toJson(outcome.allowed_next_actions ?? []) as Action[];
  const allowed_next_actions = openActions(call, offered, call.applied);
  return {
    resource: call.name,
    id: call.id ?? null,
    state: STATELESS,
    data,
    allowed_next_actions,
    at: now(),
  };
}

async function page(call: Call, outcome: Outcome): Promise<ListEnvelope> {
  const { info: { resource }, view, record: type } = call.operation;
  if (!Array.isArray(outcome.items)) throw new TypeError("A list's `items` must be an array");
  if ("nextCursor" in outcome && !("next_cursor" in outcome)) {
    throw new TypeError("A list's cursor is spelt `next_cursor`");
  }
  const items: Envelope[] = [];
  for (const item of outcome.items) {
    items.push(withUi(record(call, asName(item.id), item, await view.parse(item.view)), type!.ui));
  }
  const next_cursor = asName(outcome.next_cursor) ?? null;
  return { resource, items, next_cursor, allowed_next_actions: listActions(call, next_cursor), at: now() };
}

function withUi<Result extends CallResult>(result: Result, ui: CapabilityInfo["ui"]): Result {
  if (ui) result.ui = { ...ui };
  return result;
}

// Formatting a time costs more than the rest of a small read, so each millisecond is formatted once.
let latest = { time: 0, text: "" };

function now(): string {
  const time = Date.now();
  if (time !== latest.time) latest = { time, text: new Date(time).toISOString() };
  return latest.text;
}
