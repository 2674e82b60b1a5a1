// What a refusal says about its caller, for the page on which a person approves a write.
import { digest } from "../../base/digest.ts";
import { fieldsOf } from "../../base/objects.ts";
import { ChatKitError } from "../../contract/error.ts";
import { takesFiles } from "../../contract/files.ts";
import { isAsk } from "../../contract/kit.ts";
import type { Caller } from "../call/call.ts";
import { idScopeOf, shownName, tenantOf } from "../call/identity.ts";
import type { Operation } from "../declare/operation.ts";

/**
 * The refusal of a call that only asks names its caller, so that the page can show who is signed in. That refusal,
 * and each that can lead to a link, also stands for its tenant, since the same call means another write elsewhere.
 */
export function withAsker(
  caller: Caller,
  operation: Operation | undefined,
  sent: unknown,
  refusal: ChatKitError,
): ChatKitError {
  const { runtime, principal, auth } = caller;
  const onlyAsks = isAsk(fieldsOf(sent).confirm_token);
  const mayLeadToLink = refusal.code === "CONFIRMATION_REQUIRED" ||
    refusal.code === "INVALID_INPUT" && takesFiles(operation?.info.input_schema);
  if (!onlyAsks && !mayLeadToLink) return refusal;
  try {
    const name = onlyAsks && shownName(runtime.hooks, principal, auth?.token);
    const tenant = operation && tenantDigest(caller, operation);
    if (!name && !tenant) return refusal;
    const { error } = refusal.toJSON();
    const details = { ...error.details, ...name && { caller: name }, ...tenant && { tenant_digest: tenant } };
    return ChatKitError.from({ error: { ...error, details } });
  } catch {
    return refusal; // a hook that throws must not replace the refusal
  }
}

/** Stands for the tenant that a write is made in. A record with a global id is the same one for every tenant. */
function tenantDigest(
  { runtime: { hooks }, principal }: Caller,
  { type, info }: Operation,
): string | undefined {
  const idScope = idScopeOf(type, principal);
  const namesRecords = info.kind === "transition" || info.kind === "bulk";
  if (idScope === null && (namesRecords || !hooks.tenant)) return undefined;
  return digest("tenant", idScope ?? tenantOf(hooks, principal)).slice(0, 16);
}
