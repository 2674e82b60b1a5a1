import type { Call, Loaded } from "../call/call.ts";
import { idScopeOf } from "../call/identity.ts";
import { digest } from "../../base/digest.ts";
import type { Attempt } from "../scope/attempt.ts";
import { type KeyEntry, rememberWithKey } from "./idempotency.ts";

/**
 * The key that is the same on every attempt at the same write. Other services store it, so its parts must
 * never change.
 */
export function effectKeyOf(call: Call, record: Loaded | undefined, key?: KeyEntry): string {
  const { operation: { once, local, info, type }, principal, args } = call;
  const scope = idScopeOf(type, principal);
  if (record && once) return digest("once", scope, info.resource, record.id, local);
  if (record && dependsOnVersion(call, record)) {
    return digest("version", scope, info.resource, record.id, local, String(record.current.version), args);
  }
  if (key) return digest("key", key.caller, info.name, key.value, record?.id, args);
  return digest("unique", call.trace.callId);
}

/**
 * Stores and returns the first attempt's effect key, if a new version of the record would give a retry a
 * different one.
 */
export async function firstEffectKey(
  call: Call,
  record: Loaded | undefined,
  key: KeyEntry | undefined,
  attempt: Attempt,
): Promise<string | undefined> {
  if (!key || !record || !dependsOnVersion(call, record)) return undefined;
  const name = `key:${
    digest("effect", key.caller, call.operation.info.name, key.value, record.id, key.fingerprint)
  }`;
  return await attempt.once(
    "effect key",
    () => rememberWithKey(call, key, name, effectKeyOf(call, record, key)),
  );
}

function dependsOnVersion({ operation: { kind, once } }: Call, { current }: Loaded): boolean {
  return kind.target === "changed" && !once && current.version != null;
}
