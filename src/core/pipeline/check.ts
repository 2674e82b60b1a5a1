import type { Awaitable } from "../../base/awaitable.ts";
import { fieldsOf } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { Call, Loaded } from "../call/call.ts";
import { nameInMessages, policyRefusal, type Refusal, refusalOf, stateRefusal } from "../call/rules.ts";
import { runHook } from "../call/run-hook.ts";
import { recordActions } from "../results/next-actions.ts";

/** Refuses a call that the record's state, the policy, a stale version or the guard rules out, in that order. */
export function check(call: Call, record: Loaded | undefined): Awaitable<void> {
  call.trace.during("check", () => {
    const refusal = ruleRefusal(call, record) ?? (record && versionRefusal(call, record));
    if (refusal) throw refusal;
  });
  if (call.operation.declared.guard) return guard(call, record);
}

/** Whether the record's state, `when` or the policy will refuse a call. */
export function isRuledOut(call: Call, record: Loaded | undefined): boolean {
  return call.trace.during("check", () => !!ruleRefusal(call, record));
}

function ruleRefusal(call: Call, record: Loaded | undefined): ChatKitError | undefined {
  const { operation, principal, mode } = call;
  const closed = stateRefusal(operation, record, principal);
  if (closed) return illegal(call, record, closed);
  if (!record || mode.name === "timer") return undefined;

  const forbidden = policyRefusal(operation, record, principal);
  if (forbidden) {
    const { reason = `You may not use ${nameInMessages(operation)} on this ${record.type.name}` } = forbidden;
    return new ChatKitError("FORBIDDEN", reason, { allowed_next_actions: recordActions(call, record, true) });
  }
}

function versionRefusal(call: Call, record: Loaded): ChatKitError | undefined {
  const { operation, own: { if_version: expected, requiresVersion } } = call;
  const { version } = record.current;
  if (!expected || operation.kind.target !== "changed") return undefined;
  if (version == null ? !requiresVersion : expected === String(version)) return undefined;

  const message = version == null
    ? `${subject(record)} has no version, so it can't match ${quote(expected)}.`
    : `${subject(record)} has changed since version ${quote(expected)}. Read it again first.`;
  return new ChatKitError("CONFLICT", message, {
    kind: "stale_version",
    allowed_next_actions: recordActions(call, record, true),
  });
}

async function guard(call: Call, record: Loaded | undefined): Promise<void> {
  const { operation, input, ctx, principal } = call;
  const context = { ctx, principal, id: record?.id, current: record?.current };
  const verdict = await runHook(call, "guard", () => operation.declared.guard?.(input, context));
  if (verdict === true) return;

  const { allowed_next_actions: instead } = fieldsOf(verdict);
  const { reason = `${nameInMessages(operation)} is not allowed with these arguments` } = refusalOf(verdict);
  const allowed_next_actions = Array.isArray(instead) ? instead : record && recordActions(call, record, true);
  throw call.trace.blame(
    "guard",
    new ChatKitError("FORBIDDEN", reason, { kind: "guard", allowed_next_actions }),
  );
}

function illegal(call: Call, record: Loaded | undefined, { reason }: Refusal): ChatKitError {
  const { name: attempted, resource, from: open } = call.operation.info;
  const name = nameInMessages(call.operation);
  const actions = record ? recordActions(call, record, true) : [];
  const from = record?.current.state ?? null;
  const message = !record
    ? `You cannot use ${name} at the moment.`
    : open && !open.includes(record.current.state)
    ? `${subject(record)} is ${from}, and ${name} needs it to be ${open.join(" or ")}.`
    : `${subject(record)} does not meet the condition for ${name}.`;
  const allowed = actions.map(({ capability }) => capability);
  return new ChatKitError("ILLEGAL_TRANSITION", reason ?? message, {
    details: { resource, id: record?.id ?? null, from, attempted, allowed },
    allowed_next_actions: actions,
  });
}

function subject({ type, id }: Loaded): string {
  return `The ${type.name} ${quote(id)}`;
}
