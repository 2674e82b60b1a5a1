import type { Call } from "../call.ts";
import { ChatKitError, type ErrorBody } from "../contract/error.ts";
import type { CallResult, Envelope } from "../contract/wire.ts";
import { digest } from "../once/digest.ts";
import { LedgerFullError } from "../once/ledger.ts";
import { callerOf, scopeOf } from "./access.ts";
import { load } from "./load.ts";
import { openActions } from "./next-actions.ts";
import { busy, ledgerFailure, waitFor } from "./wait.ts";

/** What a ledger keeps under a key, as JSON. Stored answers outlive a release: only add to this. */
interface StoredAnswer {
  /** A digest of the scope and the arguments. The id is apart, since only `load` can compare two. */
  fingerprint: string;
  id?: string;
  /** The id as the caller spelt it, for a record that was removed and so can't be loaded. */
  sent_id?: string;
  envelope?: Envelope;
  error?: ErrorBody["error"];
}

/** The caller, whom an idempotency key belongs to. A card's own key can't be guessed, so it needs no owner. */
export function keyOwner(call: Call): string | null {
  const caller = callerOf(call);
  if (caller !== undefined || call.hasAutoKey) return caller ?? null;
  throw new TypeError(
    "Cannot use an idempotency key: the principal has no `id`; set `callerId` on createKit",
  );
}

/** The owner as a ledger is told of them. A caller's name may be their token, so it is never passed on. */
export function ledgerOwner(call: Call): string {
  return digest(keyOwner(call));
}

/** Takes the call's key, waiting for a twin that has it. Returns the answer if it already has one. */
export async function claimKey(call: Call): Promise<string | undefined> {
  call.step = "ledger";
  call.fingerprint = digest(scopeOf(call), call.args);
  const name = `key:${digest(keyOwner(call), call.name, call.idempotencyKey)}`;
  const result = await waitFor(call, name, { owner: ledgerOwner(call) });
  if (result.status === "answered") return result.answer;
  if (result.status === "held") throw busy(call, "A call with this idempotency key is still running");
  if (result.status === "failed") refuseUnlessOptional(call, result.error);
  else call.key = result.hold;
}

/**
 * Refuses a call whose key can't be stored, unless a card added that key by itself. A full ledger has at least
 * said that the call is no repeat. One that is down has not, which matters where the author asked for keys.
 */
export function refuseUnlessOptional(call: Call, error: unknown): void {
  const refusal = ledgerFailure(call, error);
  const declared = call.operation.info.idempotency_key;
  const goesOn = error instanceof LedgerFullError ? declared !== "required" : !declared;
  if (!call.hasAutoKey || !goesOn) throw refusal;
}

/** Answers as the first call with this key was answered. */
export async function replay(call: Call, answer: string): Promise<CallResult> {
  const { fingerprint, id, sent_id, envelope, error } = JSON.parse(answer) as StoredAnswer;
  const { record } = call.operation;
  if (fingerprint !== call.fingerprint) throw reused();
  if (call.operation.info.removes) {
    if (call.id !== id && call.id !== sent_id) throw reused();
  } else if (record && id !== undefined) {
    // The caller may have lost access since.
    call.id ??= id;
    await load(call);
    if (call.operation.loads && call.id !== id) throw reused();
  }
  call.replayed = true;
  if (!envelope) throw ChatKitError.from({ error });
  // What was dropped belongs to the call that sent it.
  const { ignored: _, ...answered } = envelope;
  return {
    ...answered,
    ...call.ignored.length && { ignored: call.ignored },
    allowed_next_actions: openActions(call, envelope.allowed_next_actions),
    replayed: true,
  };
}

/** Keeps the answer of a write that was made, and otherwise frees the key. */
export function storeAnswer(call: Call, result?: CallResult, refusal?: ChatKitError): Promise<void> {
  const { key, applied, fingerprint, id } = call;
  if (!applied) return key!.end();
  const sent_id = call.operation.info.removes ? call.own.id : undefined;
  return key!.end(JSON.stringify({ fingerprint, id, sent_id, envelope: result, ...refusal?.toJSON() }));
}

function reused(): ChatKitError {
  return new ChatKitError("CONFLICT", "This idempotency key was used with other arguments. Send a new key.", {
    kind: "key_reused",
  });
}
