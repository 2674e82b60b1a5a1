import type { Call } from "../call.ts";
import { ChatKitError, type ErrorBody } from "../contract/error.ts";
import type { CallResult, Envelope } from "../contract/wire.ts";
import { digest } from "../once/digest.ts";
import { callerOf, scopeOf } from "./access.ts";
import { load } from "./load.ts";
import { openActions } from "./next-actions.ts";
import { busy, waitFor } from "./wait.ts";

/** What a ledger keeps under a key, as JSON. Stored answers outlive a release: only add to this. */
interface StoredAnswer {
  /** A digest of the scope and the arguments. The id is apart, since only `load` can compare two. */
  fingerprint: string;
  id?: string;
  envelope?: Envelope;
  error?: ErrorBody["error"];
}

/** The caller, whom an idempotency key belongs to. */
export function keyOwner(call: Call): string {
  const caller = callerOf(call);
  if (caller !== undefined) return caller;
  throw new TypeError(
    "Cannot use an idempotency key: the principal has no `id`; set `callerId` on createKit",
  );
}

/** Takes the call's key, waiting for a twin that has it. Returns the answer if it already has one. */
export async function claimKey(call: Call): Promise<string | undefined> {
  call.step = "ledger";
  call.fingerprint = digest(scopeOf(call), call.args);
  const admission = await waitFor(call, `key:${digest(keyOwner(call), call.name, call.idempotencyKey)}`);
  if (!admission) throw busy(call, "A call with this idempotency key is still running");
  call.key = admission.lease;
  return admission.answer;
}

/** Answers as the first call with this key was answered. */
export async function replay(call: Call, answer: string): Promise<CallResult> {
  const { fingerprint, id, envelope, error } = JSON.parse(answer) as StoredAnswer;
  const { record } = call.operation;
  if (fingerprint !== call.fingerprint) throw reused();
  if (record && id !== undefined) {
    // The caller may have lost access since.
    call.id ??= id;
    await load(call);
    if (call.operation.loads && call.id !== id) throw reused();
  }
  call.replayed = true;
  if (!envelope) throw ChatKitError.from({ error });
  return {
    ...envelope,
    allowed_next_actions: openActions(call, envelope.allowed_next_actions),
    replayed: true,
  };
}

/** Keeps the answer of a write that was made, and otherwise frees the key. */
export function storeAnswer(call: Call, result?: CallResult, refusal?: ChatKitError): Promise<void> {
  const { key, applied, fingerprint, id } = call;
  return key!.end(
    applied ? JSON.stringify({ fingerprint, id, envelope: result, ...refusal?.toJSON() }) : undefined,
  );
}

function reused(): ChatKitError {
  return new ChatKitError("CONFLICT", "This idempotency key was used with other arguments. Send a new key.", {
    kind: "key_reused",
  });
}
