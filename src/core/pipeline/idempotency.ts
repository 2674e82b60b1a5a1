import type { Applied, Call, IdempotencyKey, Write } from "../call/call.ts";
import { busy, type Holds, ledgerFailure } from "../call/holds.ts";
import { callerName, idScopeOf } from "../call/identity.ts";
import { ChatKitError, type ErrorBody } from "../../contract/error.ts";
import type { CallResult, Envelope } from "../../contract/wire.ts";
import { digest } from "../../base/digest.ts";
import { LedgerFullError } from "../storage/ledger.ts";
import { withOpenOffers } from "../results/next-actions.ts";
import { load } from "./load.ts";

/** What a ledger keeps under a key, as JSON. Later releases must read it, so fields may only be added. */
interface StoredAnswer {
  /** A digest of the scope and the arguments. The id is kept separately, since only `load` can compare two ids. */
  fingerprint: string;
  id?: string;
  /** The id as the caller spelt it, for a record that was removed and so can't be loaded. */
  sent_id?: string;
  /** The token that confirmed the write. The retry of a bulk call needs the tokens of the records that are done. */
  confirm_token?: string;
  envelope?: Envelope;
  error?: ErrorBody["error"];
}

/** A call's idempotency key, with all that the ledger needs to know of it. */
export interface KeyEntry extends IdempotencyKey {
  /** The name of its entry. */
  name: string;
  /** The caller's name. A card's own key can't be guessed, so it needs none. */
  caller: string | null;
  /** A digest of the caller's name, for the ledger. The name itself may be a secret token. */
  owner: string;
  /** What tells this call from another under the same key. */
  fingerprint: string;
}

/** Works out a key's entry. It does so before `execute`, which may change the arguments in place. */
export function keyEntryOf(call: Call, key: IdempotencyKey): KeyEntry {
  const { operation: { info, type }, principal, trace } = call;
  trace.step = "ledger";
  const caller = callerName(call.runtime.hooks, principal) ?? null;
  if (caller === null && !key.isAuto) {
    throw new TypeError(
      "Cannot use an idempotency key: the principal has no `id`; set `callerId` on createKit",
    );
  }
  return {
    ...key,
    name: `key:${digest(caller, info.name, key.value)}`,
    caller,
    owner: digest(caller),
    fingerprint: digest(idScopeOf(type, principal), call.args),
  };
}

/** Takes a key, and waits if another call holds it. Returns the key's stored answer if it has one. */
export async function claimKey(
  call: Call,
  holds: Holds,
  key: KeyEntry,
  lock?: string,
): Promise<StoredAnswer | undefined> {
  const result = await holds.waitForKey(key.name, key.owner, lock);
  if (result.status === "held") throw busy(call, "A call with this idempotency key is still running");
  if (result.status === "failed") refuseUnlessOptional(call, result.error);
  if (result.status === "acquired") holds.key = result.hold;
  if (result.status !== "answered") return undefined;

  const stored = JSON.parse(result.answer) as StoredAnswer;
  if (stored.fingerprint !== key.fingerprint) throw keyReused();
  return stored;
}

/**
 * Refuses a call whose key can't be stored, unless a card added that key automatically. A full ledger has at least
 * shown that the call is not a repeat. A ledger that is down has not, which matters if the author asked for keys.
 */
export function refuseUnlessOptional(call: Call, error: unknown): void {
  const refusal = ledgerFailure(call, error);
  const declared = call.operation.info.idempotency_key;
  const goesOn = error instanceof LedgerFullError ? declared !== "required" : !declared;
  if (!call.key?.isAuto || !goesOn) throw refusal;
}

/** Returns the result of the first call with this key, or throws its error. */
export async function replay(
  call: Call,
  { id, sent_id, envelope, error }: StoredAnswer,
): Promise<CallResult> {
  const { operation: { type, info }, target, trace } = call;
  if (info.removes) {
    if (target?.id !== id && target?.id !== sent_id) throw keyReused();
  } else if (type && id !== undefined) {
    // The caller may have lost access since.
    const record = await load(call, target ?? { type, id });
    if (target && record.id !== id) throw keyReused();
  }
  trace.recordId = id;
  trace.replayed = true;
  if (!envelope) throw ChatKitError.from({ error });
  // `ignored` describes the arguments of this call, and not those of the first.
  const { ignored: _, ...answered } = envelope;
  return {
    ...withOpenOffers(call, answered),
    ...call.ignored.length && { ignored: call.ignored },
    replayed: true,
  };
}

/** The text to keep under the key of a write that was made. */
export function answerOf(
  call: Call,
  key: KeyEntry,
  { id }: Applied,
  ending: CallResult | ChatKitError,
): string {
  const sent_id = call.operation.info.removes ? call.target?.id : undefined;
  const body = ChatKitError.is(ending) ? ending.toJSON() : { envelope: ending };
  return JSON.stringify({
    fingerprint: key.fingerprint,
    id,
    sent_id,
    confirm_token: call.own.confirm_token,
    ...body,
  });
}

/** Keeps the answer of a write that was made, and otherwise frees its key. Never rejects. */
export async function storeAnswer(
  call: Call,
  { holds, key, applied }: Write,
  ending: CallResult | ChatKitError | undefined,
): Promise<void> {
  await holds.key?.end(
    key && applied && !applied.isStored && ending ? answerOf(call, key, applied, ending) : undefined,
  );
}

/** The refusal of a key that was used for another call. */
export function keyReused(): ChatKitError {
  const message =
    "This idempotency key was used with other arguments. To retry that call, send exactly the same " +
    "arguments. To make a different call, send a new key.";
  return new ChatKitError("CONFLICT", message, { kind: "key_reused" });
}
