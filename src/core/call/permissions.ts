import type { CapabilityInfo } from "../contract/kit.ts";
import type { Caller } from "./call.ts";
import { synchronous } from "./hooks.ts";

/** Whether the caller may know of a capability. */
export function isVisible({ runtime: { hooks }, principal }: Caller, info: CapabilityInfo): boolean {
  return !hooks.visible || !!synchronous("visible", hooks.visible(info, principal));
}

/** Whether the caller was granted every scope that a capability needs. */
export function hasScopes({ auth }: Caller, { scopes }: CapabilityInfo): boolean {
  // A string has `includes` too, and would match part of a scope.
  return !scopes || scopes.every((scope) => Array.isArray(auth?.scopes) && auth.scopes.includes(scope));
}

/** Whether a capability may be offered to the caller. */
export function mayUse(caller: Caller, info: CapabilityInfo): boolean {
  return hasScopes(caller, info) && isVisible(caller, info);
}

/** The capabilities that the caller may know of. */
export function visibleTo(caller: Caller): CapabilityInfo[] {
  return Array.from(caller.runtime.operations.values(), ({ info }) => info).filter((info) =>
    isVisible(caller, info)
  );
}
