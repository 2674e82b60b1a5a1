import { type Call, synchronous } from "../call.ts";
import { ChatKitError, unknownCapability } from "../contract/error.ts";
import type { CapabilityInfo } from "../contract/kit.ts";

/** Finds out who is calling. */
export async function authenticate(call: Call): Promise<void> {
  try {
    const principal = await call.runtime.hooks.principal(call.auth);
    // `token && find(token)` gives these two for nobody.
    if (principal !== false && principal !== "") call.principal = principal;
  } catch (error) {
    if (!ChatKitError.is(error)) call.report(error);
    else {
      // An outage is worth a report, and its cause reaches nobody else.
      if (error.code === "UNAVAILABLE" && error.cause) call.report(error.cause);
      throw error;
    }
  }
  if (call.principal == null) throw new ChatKitError("UNAUTHENTICATED", "Sign in first");
}

/** Finds the capability, and refuses a caller who may not use it at all. */
export function lookUp(call: Call): void {
  call.step = "visible";
  const operation = call.runtime.operations.get(call.name);
  if (!operation) {
    const seen = [...call.runtime.operations.values()].filter(({ info }) => isVisible(call, info));
    throw unknownCapability(call.name, seen.map(({ info }) => info.name));
  }
  const { info } = call.operation = operation;
  if (!isVisible(call, info)) throw new ChatKitError("FORBIDDEN", `You may not use ${info.name}`);
  if (!hasScopes(call, info)) {
    throw new ChatKitError("FORBIDDEN", `${info.name} needs the scope ${info.scopes!.join(" and ")}`, {
      kind: "insufficient_scope",
      details: { required_scopes: [...info.scopes!] },
    });
  }
}

/** Whether the caller may know of a capability. */
export function isVisible({ runtime: { hooks }, principal }: Call, info: CapabilityInfo): boolean {
  return !hooks.visible || !!synchronous("visible", hooks.visible(info, principal));
}

/** Whether the caller was granted every scope that a capability needs. */
export function hasScopes({ auth }: Call, { scopes }: CapabilityInfo): boolean {
  // A string has `includes` too, and would match part of a scope.
  return !scopes || scopes.every((scope) => Array.isArray(auth?.scopes) && auth.scopes.includes(scope));
}

/** The caller's name, if they have one. */
export function callerOf({ runtime: { hooks }, principal }: Call): string | undefined {
  if (hooks.callerId) return asName(synchronous("callerId", hooks.callerId(principal)));
  return asName(typeof principal === "string" ? principal : (principal as { id?: unknown }).id);
}

/** The tenant within which the call's record has its id, or null where ids are global. */
export function scopeOf({ operation: { record }, principal }: Call): string | null {
  if (!record?.hooks.idScope) return null;
  const scope = asName(synchronous("idScope", record.hooks.idScope(principal)));
  if (scope === undefined) throw new TypeError(`The \`idScope\` of "${record.name}" must return a string`);
  return scope;
}

/** An id or a name as text. Stores give numbers as often as strings. */
export function asName(value: unknown): string | undefined {
  return ["string", "number", "bigint"].includes(typeof value) && value !== "" ? String(value) : undefined;
}
