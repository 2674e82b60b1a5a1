// The same two rules decide whether a call is refused and whether an action is offered, so the two always agree.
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

/** What a refusal calls an operation. An inner call's refusal reaches a caller, who knows no `internal` names. */
export function nameInMessages({ info, declared }: Operation): string {
  return declared.internal ? `"${info.title}"` : info.name;
}

/** Turns a hook's result other than `true` into a refusal. */
export function refusalOf(answer: unknown): Refusal {
  const { reason } = fieldsOf(answer);
  return typeof reason === "string" && reason ? { reason } : {};
}
