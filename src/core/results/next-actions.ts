import type { Caller, Loaded } from "../call/call.ts";
import { mayUse } from "../call/permissions.ts";
import { policyRefusal, stateRefusal } from "../call/rules.ts";
import { type ChatKitError, mapErrorActions } from "../../contract/error.ts";
import type { Action, Blocked, Envelope } from "../../contract/wire.ts";
import type { Operation } from "../declare/operation.ts";

/** The action that calls an operation with these arguments. */
export function actionFor({ info }: Operation, args: Record<string, unknown>): Action {
  const action: Action = { capability: info.name, title: info.title, args };
  if (info.intent) action.intent = info.intent;
  return action;
}

/**
 * What this caller may do with a record. With `ignoreThrows`, a hook that throws only removes its own action. Each
 * transition that is refused with a reason is added to `blocked`.
 */
export function recordActions(
  caller: Caller,
  record: Loaded,
  ignoreThrows: boolean,
  blocked?: Blocked[],
): Action[] {
  const actions: Action[] = [];
  const { principal } = caller;
  const { id, current: { version } } = record;
  for (const offer of record.type.offers) {
    if (offer === record.type.wait && !record.type.hooks.working?.states.includes(record.current.state)) {
      continue;
    }
    const changes = offer.kind.target === "changed";
    const allowed = (): boolean => {
      if (!mayUse(caller, offer)) return false;
      const refusal = stateRefusal(offer, record, principal) ?? policyRefusal(offer, record, principal);
      if (changes && refusal?.reason) {
        blocked?.push({ capability: offer.info.name, title: offer.info.title, reason: refusal.reason });
      }
      return !refusal;
    };
    if (!passes(caller, allowed, ignoreThrows)) continue;
    // A job's version goes up with each step, so an offer to cancel that version would soon be stale.
    const pinsVersion = changes && version != null && offer.local !== record.type.hooks.working?.cancel;
    actions.push(actionFor(offer, pinsVersion ? { id, if_version: version } : { id }));
  }
  return actions;
}

/** Whether an operation may be offered to this caller. */
export function isOpenTo(caller: Caller, operation: Operation, ignoreThrows: boolean): boolean {
  return passes(caller, () => mayUse(caller, operation), ignoreThrows);
}

/** Filters the actions that an author or an earlier call named down to those that this caller may use now. */
export function openActions<Named extends { capability: string }>(
  caller: Caller,
  actions: readonly Named[],
  ignoreThrows = true,
): Named[] {
  return actions.filter(({ capability }) => {
    const operation = caller.runtime.operations.get(capability);
    // A name that is not the kit's may be another tool on the same server.
    return !operation || isOpenTo(caller, operation, ignoreThrows);
  });
}

/** A stored envelope without any action, link or blocked transition that this caller may not use now. */
export function withOpenOffers(caller: Caller, { links = [], blocked = [], ...stored }: Envelope): Envelope {
  const [openLinks, openBlocked] = [openActions(caller, links), openActions(caller, blocked)];
  return {
    ...stored,
    allowed_next_actions: openActions(caller, stored.allowed_next_actions),
    ...openLinks.length && { links: openLinks },
    ...openBlocked.length && { blocked: openBlocked },
  };
}

/** A refusal without any action that this caller may not use. */
export function withOpenActions(caller: Caller, refusal: ChatKitError): ChatKitError {
  const offered = refusal.allowed_next_actions;
  if (!offered) return refusal;
  const open = openActions(caller, offered);
  return open.length === offered.length ? refusal : mapErrorActions(refusal, () => open);
}

function passes({ trace }: Caller, test: () => boolean, ignoreThrows: boolean): boolean {
  try {
    return test();
  } catch (error) {
    if (!ignoreThrows) throw error;
    trace.report(error, "actions");
    return false;
  }
}
