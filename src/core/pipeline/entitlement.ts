import { toJson } from "../../base/json.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { Call } from "../call/call.ts";
import type { Entitlement, EntitlementCall } from "../call/kit-options.ts";
import { runHook } from "../call/run-hook.ts";

/** What one call costs. The entitlement's hooks get the kit's own `ctx`, and never run inside a transaction. */
export class Charge {
  readonly #call: Call;
  readonly #entitlement: Entitlement;
  /** The call as `assert` saw it, once that has allowed it. */
  #granted: EntitlementCall | undefined;

  constructor(call: Call, entitlement: Entitlement) {
    this.#call = call;
    this.#entitlement = entitlement;
  }

  /** Asks whether the caller can afford the call, and returns the envelope's `entitlement`. */
  async assert(id: string | undefined): Promise<unknown> {
    const { ctx, trace, principal, operation: { info }, input } = this.#call;
    const asked = {
      callId: trace.callId,
      ctx,
      principal,
      capability: info.name,
      resource: info.resource,
      id,
      input,
    };
    return await runHook(this.#call, "assert", async () => {
      const decision = await this.#entitlement.assert(asked);
      if (decision.ok !== true) {
        const { reason = "Your plan does not allow this", details, allowed_next_actions } = decision;
        throw new ChatKitError("ENTITLEMENT", reason, { details, allowed_next_actions });
      }
      this.#granted = asked;
      return toJson(decision.view);
    });
  }

  /** Tells the entitlement how the call ended, if `assert` allowed it. Never rejects. */
  async settle(outcome: { success: boolean; applied: boolean }): Promise<void> {
    const granted = this.#granted;
    if (!granted || !this.#entitlement.settle) return;
    try {
      await runHook(this.#call, "settle", () => this.#entitlement.settle?.(granted, outcome));
    } catch (error) {
      this.#call.trace.report(error, "settle");
    }
  }
}

/** The charge for a call. There is none in a kit with no entitlement, and none for a timer. */
export function chargeFor(call: Call): Charge | undefined {
  const { entitlement } = call.runtime.hooks;
  return entitlement && call.mode.name !== "timer" ? new Charge(call, entitlement) : undefined;
}
