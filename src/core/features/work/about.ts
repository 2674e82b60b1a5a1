import type { Call, Loaded, Target } from "../../call/call.ts";
import { asName, idScopeOf, tenantOf } from "../../call/identity.ts";
import type { About } from "./task.ts";

/** Names the record that a call has written, for a task that follows from it. `outer` is the outermost call. */
export function aboutRecord(outer: Call, call: Call, record: Target | Loaded): Omit<About, "move"> {
  const idScope = idScopeOf(record.type, call.principal) ?? undefined;
  const own = "current" in record ? asName(record.current.tenant) : undefined;
  return {
    resource: record.type.name,
    id: record.id,
    tenant: own ?? callersTenant(outer, call, record, idScope),
    idScope,
  };
}

/** The tenant of a record that names none. A timer passes its own tenant on. */
function callersTenant(
  outer: Call,
  { runtime: { hooks }, principal }: Call,
  { type }: Target,
  idScope?: string,
): string | undefined {
  const timer = outer.mode.name === "timer" ? outer.mode.timer : undefined;
  if (timer && principal === outer.principal && outer.target?.type === type) return timer.tenant;
  return hooks.tenant ? tenantOf(hooks, principal) ?? idScope ?? timer?.tenant : idScope;
}
