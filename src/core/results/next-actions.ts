import type { Caller, Loaded } from "../call/call.ts";
import { mayUse } from "../call/permissions.ts";
import { isOpen, policyRefusal } from "../call/rules.ts";
import { type ChatKitError, mapErrorActions } from "../contract/error.ts";
import type { Action } from "../contract/wire.ts";
import type { Operation } from "../declare/operation.ts";

/** The action that calls an operation with these arguments. */
export function actionFor({ info }: Operation, args: Record<string, unknown>): Action {
  const action: Action = { capability: info.name, title: info.title, args };
  if (info.intent) action.intent = info.intent;
  return action;
}

/** What this caller may do with a record. Where `forgiving`, a hook that throws only costs its own action. */
export function recordActions(caller: Caller, record: Loaded, forgiving: boolean): Action[] {
  const actions: Action[] = [];
  const [{ principal }, { id, current: { version } }] = [caller, record];
  for (const offer of record.type.offers) {
    const allowed = (): boolean =>
      mayUse(caller, offer.info) && isOpen(offer, record, principal) &&
      !policyRefusal(offer, record, principal);
    if (!passes(caller, allowed, forgiving)) continue;
    const versioned = offer.kind.target === "changed" && version != null;
    actions.push(actionFor(offer, versioned ? { id, if_version: version } : { id }));
  }
  return actions;
}

/** Of actions that an author or an earlier call named, those that this caller may use now. */
export function openActions(caller: Caller, actions: readonly Action[], forgiving = true): Action[] {
  return actions.filter(({ capability }) => {
    const operation = caller.runtime.operations.get(capability);
    // A name that is not the kit's may be another tool on the same server.
    return !operation || passes(caller, () => mayUse(caller, operation.info), forgiving);
  });
}

/** A refusal without any action that this caller may not use. */
export function withOpenActions(caller: Caller, refusal: ChatKitError): ChatKitError {
  const offered = refusal.allowed_next_actions;
  if (!offered) return refusal;
  const open = openActions(caller, offered);
  return open.length === offered.length ? refusal : mapErrorActions(refusal, () => open);
}

function passes({ trace }: Caller, test: () => boolean, forgiving: boolean): boolean {
  try {
    return test();
  } catch (error) {
    if (!forgiving) throw error;
    trace.report(error, "actions");
    return false;
  }
}
