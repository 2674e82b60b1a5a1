import { quote } from "../../base/text.ts";
import type { Call, Loaded } from "../call/call.ts";
import { nameInMessages, policyRefusal, type Refusal, stateRefusal } from "../call/rules.ts";
import { ChatKitError } from "../../contract/error.ts";
import { recordActions } from "../results/next-actions.ts";

/** Refuses a call that the record's state, the policy or a stale version rules out, in that order. */
export function check(call: Call, record: Loaded | undefined): void {
  const { operation, principal, own: { if_version: expected }, trace } = call;
  trace.step = "check";
  const closed = stateRefusal(operation, record, principal);
  if (closed) throw illegal(call, record, closed);
  if (!record) return;

  const forbidden = policyRefusal(operation, record, principal);
  if (forbidden) {
    const { reason = `You may not use ${nameInMessages(operation)} on this ${record.type.name}` } = forbidden;
    throw new ChatKitError("FORBIDDEN", reason, { allowed_next_actions: recordActions(call, record, true) });
  }

  const { version } = record.current;
  if (expected && operation.kind.target === "changed" && version != null && expected !== String(version)) {
    const message = `${subject(record)} has changed since version ${quote(expected)}. Read it again first.`;
    throw new ChatKitError("CONFLICT", message, {
      kind: "stale_version",
      allowed_next_actions: recordActions(call, record, true),
    });
  }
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
