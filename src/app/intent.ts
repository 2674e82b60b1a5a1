import type { CapabilityInfo } from "../core/contract/kit.ts";
import type { Action } from "../core/contract/wire.ts";
import { issuesOf, type Outcome, outcomeOf } from "./outcome.ts";
import type { Transport } from "./state.ts";

/**
 * Makes calls with one idempotency key for each intent: a call that has not succeeded keeps its key when it
 * is tried again, so that a lost answer can't make two records.
 */
export function keyedCalls(transport: Transport): (call: Action, info?: CapabilityInfo) => Promise<Outcome> {
  const keys = new Map<string, string>();

  return async (call, info) => {
    const { confirm_token: _, idempotency_key: given, ...args } = call.args;
    const intent = JSON.stringify([call.capability, Object.entries(args).sort()]);
    function withKey(): Promise<Outcome> {
      // `randomUUID` is missing from pages that are not served securely.
      if (!keys.has(intent)) keys.set(intent, crypto.getRandomValues(new Uint32Array(4)).join("-"));
      return outcomeOf(transport, { ...call, args: { ...call.args, idempotency_key: keys.get(intent) } });
    }

    const advertised = !given && info?.input_schema.properties?.idempotency_key;
    let outcome = await (advertised ? withKey() : outcomeOf(transport, call));
    // With no schema, only the refusal says that a key is required.
    if (!info && issuesOf(outcome.error).some(({ path }) => path === "idempotency_key")) {
      outcome = await withKey();
    }
    // A confirmation repeats the key, but in the kit's own spelling of the arguments.
    for (const [other, key] of keys) {
      if (outcome.result && (other === intent || key === given)) keys.delete(other);
    }
    return outcome;
  };
}
