import type { Caller } from "../call/call.ts";
import { hasScopes, isVisible, visibleTo } from "../call/permissions.ts";
import { ChatKitError, unknownCapability } from "../../contract/error.ts";
import type { Operation } from "../declare/operation.ts";

/** Finds the capability, and refuses a caller who may not use it at all. */
export function lookUp(caller: Caller, name: string): Operation {
  const operation = caller.runtime.operations.get(name);
  if (!operation || operation.declared.internal && !caller.isTrusted) {
    throw unknownCapability(name, visibleTo(caller).map((info) => info.name));
  }

  const { info } = operation;
  caller.trace.resource = info.resource;
  if (!caller.isTrusted && !isVisible(caller, operation)) {
    throw new ChatKitError("FORBIDDEN", `You may not use ${name}`);
  }
  if (info.scopes && !hasScopes(caller, info)) {
    throw new ChatKitError("FORBIDDEN", `${name} needs the scope ${info.scopes.join(" and ")}`, {
      kind: "insufficient_scope",
      details: { required_scopes: [...info.scopes] },
    });
  }
  return operation;
}
