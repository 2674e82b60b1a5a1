import { toJson } from "../../base/json.ts";
import type { Call } from "../call.ts";
import { type ChatKitError, mapErrorActions } from "../contract/error.ts";
import type { Action } from "../contract/wire.ts";
import type { Current } from "../declare/declarations.ts";
import type { Operation } from "../declare/operation.ts";
import { hasScopes, isVisible } from "./access.ts";
import { isOpen, objection } from "./rules.ts";

/** The action that calls an operation with these arguments. */
export function actionFor({ info }: Operation, args: Record<string, unknown>): Action {
  const action: Action = { capability: info.name, title: info.title, args };
  if (info.intent) action.intent = info.intent;
  return action;
}

/** What this caller may do with a record. Where `forgiving`, a hook that throws only costs its own action. */
export function recordActions(call: Call, id: string, current: Current, forgiving = call.applied): Action[] {
  const actions: Action[] = [];
  const { principal } = call;
  for (const offer of call.operation.record!.offers) {
    const allowed = (): boolean =>
      mayUse(call, offer) && isOpen(offer, current, principal) && !objection(offer, current, principal);
    if (!passes(call, allowed, forgiving)) continue;
    const versioned = offer.kind === "transition" && current.version != null;
    actions.push(actionFor(offer, versioned ? { id, if_version: current.version } : { id }));
  }
  return actions;
}

/** What this caller may do from a list: create a record, and turn the page. */
export function listActions(call: Call, cursor: string | null): Action[] {
  const { operation, principal } = call;
  const { create } = operation.record!;
  const actions = create && mayUse(call, create) && isOpen(create, undefined, principal)
    ? [actionFor(create, {})]
    : [];
  if (cursor !== null && operation.input.json.properties?.cursor) {
    actions.push({
      capability: call.name,
      title: "Next page",
      args: toJson({ ...call.args, cursor }) as Action["args"],
    });
  }
  return actions;
}

/** Of actions that an author or an earlier call named, those that this caller may use now. */
export function openActions(call: Call, actions: readonly Action[], forgiving = true): Action[] {
  return actions.filter(({ capability }) => {
    const operation = call.runtime.operations.get(capability);
    // A name that is not the kit's may be another tool on the same server.
    return !operation || passes(call, () => mayUse(call, operation), forgiving);
  });
}

/** A refusal without any action that this caller may not use. */
export function withOpenActions(call: Call, refusal: ChatKitError): ChatKitError {
  const offered = refusal.allowed_next_actions;
  if (!offered || call.principal == null) return refusal;
  const open = openActions(call, offered);
  return open.length === offered.length ? refusal : mapErrorActions(refusal, () => open);
}

function mayUse(call: Call, { info }: Operation): boolean {
  return hasScopes(call, info) && isVisible(call, info);
}

function passes(call: Call, test: () => boolean, forgiving: boolean): boolean {
  try {
    return test();
  } catch (error) {
    if (!forgiving) throw error;
    call.report(error, "actions");
    return false;
  }
}
