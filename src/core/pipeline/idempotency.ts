import { digest } from "../../base/digest.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { Action, CallResult, Envelope, ErrorBody } from "../../contract/wire.ts";
import { fits } from "../../schema/fits.ts";
import type { Call, IdempotencyKey, Loaded } from "../call/call.ts";
import { keyOwnerOf, tenantOf } from "../call/identity.ts";
import { errorAfterWrite } from "../call/trace.ts";
import { storedCapability } from "../declare/operation.ts";
import { recordEnvelope } from "../results/envelope.ts";
import { actionFor, withOpenOffers } from "../results/next-actions.ts";
import type { ScopeKey } from "../scope/attempt.ts";
import { ledgerUnavailable, stopIfAborted } from "../scope/refusals.ts";
import { remember } from "../scope/remember.ts";
import { LedgerFullError } from "../storage/ledger.ts";
import { exactDigest } from "./argument-digests.ts";
import { load } from "./load.ts";

const KEY_TTL_MS = 24 * 60 * 60 * 1000;

/** What a ledger keeps under a key, as JSON. Later releases must read it, so fields may only be added. */
export interface StoredAnswer {
  /** A digest of the scope and the arguments. The id is kept separately, since only `load` can compare two ids. */
  fingerprint: string;
  /** A digest of the caller's tenant. An author's `callerId` may give two tenants' callers one name. */
  tenant?: string;
  id?: string;
  /** The id as the caller spelt it, for a record that was removed and so can't be loaded. */
  sent_id?: string;
  /** The token that confirmed the write. The retry of a bulk call needs the tokens of the records that are done. */
  confirm_token?: string;
  envelope?: Envelope;
  error?: ErrorBody["error"];
}

/** A call's idempotency key, with all that the ledger needs to know of it. */
export interface KeyEntry extends IdempotencyKey, ScopeKey {
  /** A digest of the caller's tenant, in a kit that has tenants. */
  tenant: string | undefined;
  /** What tells this call from another under the same key. */
  fingerprint: string;
}

/** Works out the entry of a call's key, if it has one. It does so before `execute`, which may change the arguments. */
export function keyEntryOf(call: Call): KeyEntry | undefined {
  const { runtime: { hooks }, operation: { info }, principal, key, trace } = call;
  if (!key) return undefined;
  // A card's own key can't be guessed, so it needs no owner.
  const caller = keyOwnerOf(hooks, principal);
  if (caller === null && !key.isAuto) {
    throw new TypeError(
      "Cannot use an idempotency key: the principal has no `id`; set `callerId` on createKit",
    );
  }
  const fingerprint = exactDigest(call);
  const tenant = hooks.tenant && digest(tenantOf(hooks, principal));
  return {
    value: key.value,
    isAuto: key.isAuto,
    name: `key:${digest(caller, storedCapability(call.operation), key.value)}`,
    tenant,
    // The caller's name itself may be a secret token.
    owner: () => digest(caller),
    fingerprint,
    answer: JSON.stringify({ fingerprint, tenant, ...errorAfterWrite(trace, "unknown") }),
    ttlMs: hooks.keyTtlMs ?? KEY_TTL_MS,
    // A full ledger has at least shown that the call is not a repeat. A ledger that is down has not, which matters if
    // the author asked for keys.
    isOptional: (error) =>
      key.isAuto &&
      (error instanceof LedgerFullError ? info.idempotency_key !== "required" : !info.idempotency_key),
  };
}

/** Keeps the fingerprint of a call's arguments under its key, unless that has one. Returns the one that it has now. */
export async function rememberArguments(call: Call, key: KeyEntry): Promise<string> {
  const { runtime: { queue }, options: { signal }, trace } = call;
  try {
    return await remember(queue.ledger, { ...key, answer: key.fingerprint }, signal);
  } catch (error) {
    stopIfAborted(signal);
    trace.report(error, "ledger");
    if (key.isOptional(error)) return key.fingerprint;
    throw ledgerUnavailable(error);
  }
}

/** Reads a key's answer. Throws if it is that of a call with other arguments, or from another tenant. */
export function readAnswer(call: Call, key: KeyEntry, answer: string): StoredAnswer {
  const stored = JSON.parse(answer) as StoredAnswer;
  if (stored.tenant && key.tenant && stored.tenant !== key.tenant) throw keyReused();
  if (stored.fingerprint !== key.fingerprint) throw keyReused(call, stored);
  return stored;
}

/** Returns the result of the first call with this key, or throws its error. */
export async function replay(call: Call, stored: StoredAnswer): Promise<CallResult> {
  const { operation: { type, info }, target, trace } = call;
  const { id, sent_id, envelope, error } = stored;
  let record: Loaded | undefined;
  if (info.removes) {
    if (id !== undefined && target?.id !== id && target?.id !== sent_id) throw keyReused(call, stored);
  } else if (type && id !== undefined) {
    // The caller may have lost access since.
    record = await load(call, target ?? { type, id });
    if (target && record.id !== id) throw keyReused(call, stored);
  }
  trace.recordId = id;
  trace.replayed = true;
  if (!envelope) throw ChatKitError.from({ error });
  // `ignored` describes the arguments of this call, and not those of the first.
  const { ignored: _, ...answered } = isOutdated(call, envelope) ? await asItIsNow(call, record) : envelope;
  return {
    ...withOpenOffers(call, answered),
    ...call.ignored.length && { ignored: call.ignored },
    replayed: true,
  };
}

/** Whether a deploy has changed the view, the state or a next action of a stored result. */
function isOutdated(
  { operation: { type, view } }: Call,
  { state, data, allowed_next_actions }: Envelope,
): boolean {
  if (!fits(data, view.schema, view.defs)) return true;
  const isRenamed = ({ capability }: Action): boolean =>
    type!.renamedTransitions.has(capability.slice(type!.name.length + 1));
  return !!type &&
    (!type.lifecycle.definition.states.includes(state) || allowed_next_actions.some(isRenamed));
}

async function asItIsNow(call: Call, record: Loaded | undefined): Promise<Envelope> {
  if (!record) throw ChatKitError.from(errorAfterWrite(call.trace, "applied"));
  const { view, info: { ui } } = call.operation;
  const envelope = await call.trace.during(
    "result",
    async () => recordEnvelope(call, record, await view.parse(record.current.view)),
  );
  return { ...envelope, ...ui && { ui: { ...ui } } };
}

/** The text to keep under the key of a write that was made. `id` is that of the record that it changed or made. */
export function answerOf(
  { operation, target, own }: Call,
  { fingerprint, tenant }: KeyEntry,
  id: string | undefined,
  result: CallResult | ChatKitError,
): string {
  const sent_id = operation.info.removes ? target?.id : undefined;
  const body = ChatKitError.is(result) ? result.toJSON() : { envelope: result };
  return JSON.stringify({ fingerprint, tenant, id, sent_id, confirm_token: own.confirm_token, ...body });
}

/** The refusal of a key that was used for another call. With that call's answer, it says what became of that call. */
export function keyReused(call?: Call, { id, envelope }: Partial<StoredAnswer> = {}): ChatKitError {
  const get = call?.operation.type && call.runtime.operations.get(`${call.operation.type.name}_get`);
  const message = envelope
    ? "This idempotency key was used with other arguments, and that call succeeded. Send a new key only if you mean to make another call."
    : "This idempotency key was used with other arguments. To retry that call, send exactly the same " +
      "arguments. To make a different call, send a new key.";
  const allowed_next_actions = get && id !== undefined && !envelope?.removed
    ? [actionFor(get, { id })]
    : undefined;
  return new ChatKitError("CONFLICT", message, { kind: "key_reused", allowed_next_actions });
}
