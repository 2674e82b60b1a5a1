import type { CapabilityInfo } from "../../contract/kit.ts";
import type { Operation } from "../declare/operation.ts";
import type { Caller } from "./call.ts";
import { synchronous } from "./hooks.ts";

/** Whether the caller may see a capability. A derived capability is hidden whenever its source is. */
export function isVisible(caller: Caller, { info, declared, derivedFrom, type }: Operation): boolean {
  const { runtime: { hooks }, principal, isTrusted } = caller;
  if (declared.internal || type?.isVisibleTo?.(principal) === false) return false;
  if (isTrusted || !hooks.visible) return true;
  return (!derivedFrom || isVisible(caller, derivedFrom)) &&
    !!synchronous("visible", hooks.visible(info, principal));
}

/** Whether the caller was granted every scope that a capability needs. */
export function hasScopes({ auth, isTrusted }: Caller, { scopes }: CapabilityInfo): boolean {
  // A string has `includes` too, and would match part of a scope.
  return !scopes || isTrusted ||
    scopes.every((scope) => Array.isArray(auth?.scopes) && auth.scopes.includes(scope));
}

/** Whether a capability may be offered to the caller. */
export function mayUse(caller: Caller, operation: Operation): boolean {
  return hasScopes(caller, operation.info) && isVisible(caller, operation);
}

/** The capabilities that the caller may see. */
export function visibleTo(caller: Caller): CapabilityInfo[] {
  return [...caller.runtime.operations.values()].filter((one) => isVisible(caller, one)).map(({ info }) =>
    info
  );
}
