// Turns what `execute` returned into the result of each kind of capability.
import { toJson } from "../../base/json.ts";
import { isObject } from "../../base/objects.ts";
import { type Action, type CallResult, type Envelope, STATELESS } from "../../contract/wire.ts";
import type { Call, Loaded } from "../call/call.ts";
import { asName } from "../call/identity.ts";
import type { Current } from "../declare/contexts.ts";
import type { Attaching } from "../declare/declarations.ts";
import { encodeAttachments } from "./attachments.ts";
import { now, readEnvelope, recordEnvelope } from "./envelope.ts";
import { linksOf } from "./links.ts";
import { openActions } from "./next-actions.ts";
import { pageOf, type ReturnedPage } from "./page.ts";

/** Whatever any kind of `execute` may return. */
interface Returned extends Current, Attaching, ReturnedPage {
  id?: unknown;
  data?: unknown;
  allowed_next_actions?: Action[];
}

/** Checks what `execute` returned against the declaration, and says what the caller may do next. */
export function answer(
  call: Call,
  record: Loaded | undefined,
  returned: unknown,
  entitlement?: unknown,
): Promise<CallResult> {
  const { operation: { kind, info, declared }, runtime, trace, ignored } = call;
  return trace.during("result", async () => {
    if (!isObject(returned) || !(kind.returns in returned)) {
      throw new TypeError(
        `\`${declared.execute ? "execute" : "load"}\` must return an object with \`${kind.returns}\``,
      );
    }
    const outcome = returned as unknown as Returned;
    const result = await envelopeOf(call, outcome, record);
    if (declared.execute && !("items" in result) && outcome.attachments?.length) {
      result.attachments = await encodeAttachments(outcome.attachments);
    }
    const rules = runtime.links.get(info.name);
    if (rules && !("items" in result) && !result.removed) {
      const links = linksOf(call, rules, result, kind.writes);
      if (links.length) result.links = links;
    }
    if (entitlement !== undefined) result.entitlement = entitlement;
    if (ignored.length) result.ignored = ignored;
    if (info.ui) result.ui = { ...info.ui };
    return result;
  });
}

function envelopeOf(call: Call, returned: Returned, record: Loaded | undefined): Promise<CallResult> {
  const { operation: { kind, type }, runtime } = call;
  if (!type) return statelessEnvelope(call, returned);
  if (kind.name === "list") return pageOf(call, type, returned);
  if (!record) return plainEnvelope(call, { type, id: asName(returned.id), current: returned });
  if (kind.name === "transition") return transitionEnvelope(call, returned, record);
  if (kind.name === "query") return readEnvelope(call, record, returned.view);
  return runtime.kinds[kind.name]?.answer?.(call, record) ?? plainEnvelope(call, record);
}

/** The envelope of a record that was read or created. */
async function plainEnvelope(call: Call, record: Parameters<typeof recordEnvelope>[1]): Promise<Envelope> {
  return recordEnvelope(call, record, await call.operation.view.parse(record.current.view));
}

async function transitionEnvelope(
  call: Call,
  returned: Returned,
  { type, id, current: before }: Loaded,
): Promise<Envelope> {
  const { view, info: { removes, to = [before.state] } } = call.operation;
  const data = await view.parse(returned.view);
  const current = removes ? { ...returned, state: returned.state ?? to[0] } : returned;
  const envelope = recordEnvelope(call, { type, id, current }, data, to);
  if (!removes && current.version == null && before.version != null) {
    throw new TypeError("`load` returned a `version`, so `execute` must return one too");
  }
  return envelope;
}

async function statelessEnvelope(call: Call, returned: Returned): Promise<Envelope> {
  const { info, kind, view } = call.operation;
  const id = call.trace.recordId = asName(returned.id);
  const data = await view.parse(returned.data);
  const offered = toJson(returned.allowed_next_actions ?? []) as Action[];
  const allowed_next_actions = openActions(call, offered, kind.writes);
  return { resource: info.name, id: id ?? null, state: STATELESS, data, allowed_next_actions, at: now() };
}
