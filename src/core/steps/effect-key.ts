import type { Call } from "../call.ts";
import { digest } from "../once/digest.ts";
import { remember } from "../once/remember.ts";
import { scopeOf } from "./access.ts";
import { keyOwner, ledgerOwner, refuseUnlessOptional } from "./idempotency.ts";

/** The key that is the same on every attempt at the same move. Its parts are fixed for ever. */
export function effectKeyOf(call: Call): string {
  const { operation: { once, local, info }, id, current, args, idempotencyKey } = call;
  if (once) return digest("once", scopeOf(call), info.resource, id, local);
  if (dependsOnVersion(call)) {
    return digest("version", scopeOf(call), info.resource, id, local, String(current!.version), args);
  }
  if (idempotencyKey) return digest("key", keyOwner(call), info.name, idempotencyKey, id, args);
  return digest("unique", call.callId);
}

/** Whether another write to the record would change the call's effect key. */
export function dependsOnVersion({ operation: { kind, once }, current }: Call): boolean {
  return kind === "transition" && !once && current!.version != null;
}

/** Gives the call the effect key of the first attempt under its idempotency key, which it may be itself. */
export async function rememberEffectKey(call: Call): Promise<void> {
  const { name, idempotencyKey, id, fingerprint } = call;
  const entry = {
    name: `key:${digest("effect", keyOwner(call), name, idempotencyKey, id, fingerprint)}`,
    value: effectKeyOf(call),
    owner: ledgerOwner(call),
  };
  try {
    call.effectKey = await remember(call.runtime.queue.ledger, entry, call.options.signal);
  } catch (error) {
    refuseUnlessOptional(call, error);
  }
}
