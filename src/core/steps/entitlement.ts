import { toJson } from "../../base/json.ts";
import type { Call } from "../call.ts";
import { ChatKitError } from "../contract/error.ts";
import type { Entitlement } from "../kit-options.ts";
import { stopIfAborted } from "./abort.ts";

/** Asks whether the caller can afford the call. */
export async function assertEntitlement(call: Call, entitlement: Entitlement): Promise<void> {
  const { ctx } = call.runtime.hooks;
  stopIfAborted(call);
  call.step = "assert";
  const { callId, principal, name: capability, operation: { info: { resource } }, id, input } = call;
  const asked = { callId, ctx, principal, capability, resource, id, input };
  const decision = await entitlement.assert(asked);
  if (decision.ok !== true) {
    const { reason, details, allowed_next_actions } = decision;
    throw new ChatKitError("ENTITLEMENT", reason ?? "Your plan does not allow this", {
      details,
      allowed_next_actions,
    });
  }
  // Recorded before the view is copied, so that even a view with a cycle leaves the grant settled.
  call.grant = { call: asked, view: undefined };
  call.grant.view = toJson(decision.view);
}

/** Tells the entitlement how a granted call ended. */
export async function settle(call: Call, success: boolean): Promise<void> {
  try {
    await call.runtime.hooks.entitlement!.settle?.(call.grant!.call, { success, applied: call.applied });
  } catch (error) {
    call.report(error, "settle");
  }
}
