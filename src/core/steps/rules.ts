import { synchronous } from "../call.ts";
import type { Current } from "../declare/declarations.ts";
import type { Operation } from "../declare/operation.ts";

// A call is refused by these two rules, and an action is offered by the same two.

/** Whether the record's state and `when` admit an operation. For `create` there is no record. */
export function isOpen(
  { info, declared }: Operation,
  current: Current | undefined,
  principal: unknown,
): boolean {
  if (info.from && !info.from.includes(current!.state)) return false;
  if (!declared.when) return true;
  const answer = synchronous("when", declared.when(current ?? principal));
  if (answer !== true && Object(answer).reason) {
    throw new TypeError("`when` can't give a reason; `policy` can");
  }
  return !!answer;
}

/** Why `policy` refuses this caller a transition, if it does. */
export function objection(
  operation: Operation,
  current: Current | undefined,
  principal: unknown,
): string | undefined {
  const { kind, local, declared, record, info } = operation;
  if (kind !== "transition" || !record!.hooks.policy) return undefined;
  const to = declared.to ?? current!.state;
  const verdict: unknown = record!.hooks.policy({ name: local, to }, current!, principal);
  if (verdict === true) return undefined;
  if (verdict instanceof Promise) {
    verdict.catch(() => {});
    return "The policy answered with a promise, which never allows";
  }
  const { reason } = Object(verdict);
  return typeof reason === "string" && reason
    ? reason
    : `You may not use ${info.name} on this ${info.resource}`;
}
