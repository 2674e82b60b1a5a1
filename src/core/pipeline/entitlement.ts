import type { Call } from "../call/call.ts";
import { runHook } from "../call/hooks.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { Entitlement, EntitlementCall } from "../call/kit-options.ts";

/** A call that the entitlement has allowed. `settle` must be called for it. */
export interface Grant {
  entitlement: Entitlement;
  call: EntitlementCall;
  view: unknown;
}

/** Asks whether the caller can afford the call. */
export async function assertEntitlement(
  call: Call,
  entitlement: Entitlement,
  id: string | undefined,
): Promise<Grant> {
  const { ctx, trace, principal, operation: { info }, input } = call;
  trace.step = "assert";
  const asked = {
    callId: trace.callId,
    ctx,
    principal,
    capability: info.name,
    resource: info.resource,
    id,
    input,
  };
  const decision = await runHook(call, () => entitlement.assert(asked));
  if (decision.ok === true) return { entitlement, call: asked, view: decision.view };
  const { reason, details, allowed_next_actions } = decision;
  throw new ChatKitError("ENTITLEMENT", reason ?? "Your plan does not allow this", {
    details,
    allowed_next_actions,
  });
}

/** Tells the entitlement how a granted call ended. Never rejects. */
export async function settle(
  call: Call,
  { entitlement, call: granted }: Grant,
  outcome: { success: boolean; applied: boolean },
): Promise<void> {
  try {
    if (entitlement.settle) await runHook(call, () => entitlement.settle?.(granted, outcome), true);
  } catch (error) {
    call.trace.report(error, "settle");
  }
}
