import { quote } from "../../base/text.ts";
import type { Call } from "../call.ts";
import { ChatKitError } from "../contract/error.ts";
import type { Action } from "../contract/wire.ts";
import { recordActions } from "./next-actions.ts";
import { isOpen, objection } from "./rules.ts";

/** Refuses a call that the record's state, the policy or a stale version rules out, in that order. */
export function check(call: Call): void {
  call.step = "check";
  const { operation, current, principal } = call;
  if (!isOpen(operation, current, principal)) throw illegal(call);

  const reason = objection(operation, current, principal);
  if (reason) throw new ChatKitError("FORBIDDEN", reason, { allowed_next_actions: instead(call) });

  const expected = call.own.if_version;
  if (expected && operation.kind === "transition" && current!.version != null) {
    if (expected === String(current!.version)) return;
    const message = `${subject(call)} has changed since version ${quote(expected)}. Read it again first.`;
    throw new ChatKitError("CONFLICT", message, {
      kind: "stale_version",
      allowed_next_actions: instead(call),
    });
  }
}

function illegal(call: Call): ChatKitError {
  const { name: attempted, id = null, current, operation: { info } } = call;
  const actions = instead(call);
  const from = current?.state ?? null;
  const message = !current
    ? `${attempted} is not open to you now.`
    : info.from && !info.from.includes(current.state)
    ? `${subject(call)} is ${from}, and ${attempted} needs it to be ${info.from.join(" or ")}.`
    : `${subject(call)} does not meet the condition for ${attempted}.`;
  const allowed = actions.map(({ capability }) => capability);
  return new ChatKitError("ILLEGAL_TRANSITION", message, {
    details: { resource: info.resource, id, from, attempted, allowed },
    allowed_next_actions: actions,
  });
}

function subject({ operation, id }: Call): string {
  return `The ${operation.info.resource} ${quote(id!)}`;
}

function instead(call: Call): Action[] {
  return call.current ? recordActions(call, call.id!, call.current, true) : [];
}
