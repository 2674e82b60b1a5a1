// A call is refused by these two rules, and an action is offered by the same two.
import { fieldsOf } from "../../base/objects.ts";
import type { Operation } from "../declare/operation.ts";
import type { Loaded } from "./call.ts";
import { synchronous } from "./hooks.ts";

/** A rule's refusal, with the reason that the author gave, if any. */
export interface Refusal {
  reason?: string;
}

/** Whether the record's state or `when` rules an operation out. For `create` there is no record. */
export function stateRefusal(
  { info, declared }: Operation,
  record: Loaded | undefined,
  principal: unknown,
): Refusal | undefined {
  if (record && info.from && !info.from.includes(record.current.state)) return {};
  if (!declared.when) return undefined;
  const answer = synchronous("when", declared.when(record ? record.current : principal));
  return answer && !("reason" in fieldsOf(answer)) ? undefined : refusalOf(answer);
}

/** Whether `policy` refuses this caller a transition, or an operation's own rule refuses them. */
export function policyRefusal(
  operation: Operation,
  { type, current }: Loaded,
  principal: unknown,
): Refusal | undefined {
  const { kind, local, declared } = operation;
  if (!declared.allows && (kind.target !== "changed" || !type.hooks.policy)) return undefined;
  const verdict: unknown = declared.allows
    ? declared.allows(current, principal)
    : type.hooks.policy?.({ name: local, to: declared.to ?? current.state }, current, principal);
  if (verdict === true) return undefined;
  if (!(verdict instanceof Promise)) return refusalOf(verdict);
  verdict.catch(() => {});
  return { reason: "The policy answered with a promise, which never allows" };
}

/** A hook's answer other than `true`, as a refusal. */
export function refusalOf(answer: unknown): Refusal {
  const { reason } = fieldsOf(answer);
  return typeof reason === "string" && reason ? { reason } : {};
}
