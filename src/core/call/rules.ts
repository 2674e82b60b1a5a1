// A call is refused by these two rules, and an action is offered by the same two.
import { fieldsOf } from "../../base/objects.ts";
import type { Operation } from "../declare/operation.ts";
import type { Loaded } from "./call.ts";
import { synchronous } from "./hooks.ts";

/** Whether the record's state and `when` admit an operation. For `create` there is no record. */
export function isOpen(
  { info, declared }: Operation,
  record: Loaded | undefined,
  principal: unknown,
): boolean {
  if (record && info.from && !info.from.includes(record.current.state)) return false;
  if (!declared.when) return true;
  const answer = synchronous("when", declared.when(record ? record.current : principal));
  if (fieldsOf(answer).reason) throw new TypeError("`when` can't give a reason; `policy` can");
  return !!answer;
}

/** Why `policy` refuses this caller a transition, if it does. */
export function policyRefusal(
  operation: Operation,
  { type, current }: Loaded,
  principal: unknown,
): string | undefined {
  const { kind, local, declared, info } = operation;
  if (kind.target !== "changed" || !type.hooks.policy) return undefined;
  const verdict: unknown = type.hooks.policy(
    { name: local, to: declared.to ?? current.state },
    current,
    principal,
  );
  if (verdict === true) return undefined;
  if (verdict instanceof Promise) {
    verdict.catch(() => {});
    return "The policy answered with a promise, which never allows";
  }
  const { reason } = fieldsOf(verdict);
  return typeof reason === "string" && reason
    ? reason
    : `You may not use ${info.name} on this ${info.resource}`;
}
