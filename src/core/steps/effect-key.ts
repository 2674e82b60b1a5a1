import type { Call } from "../call.ts";
import { digest } from "../once/digest.ts";
import { scopeOf } from "./access.ts";
import { keyOwner } from "./idempotency.ts";

/** The key that is the same on every attempt at the same move. Its parts are fixed for ever. */
export function effectKeyOf(call: Call): string {
  const { operation: { kind, once, local, info }, id, current, args, idempotencyKey } = call;
  if (once) return digest("once", scopeOf(call), info.resource, id, local);
  if (kind === "transition" && current!.version != null) {
    return digest("version", scopeOf(call), info.resource, id, local, String(current!.version), args);
  }
  if (idempotencyKey) return digest("key", keyOwner(call), info.name, idempotencyKey, id, args);
  return digest("unique", call.callId);
}
