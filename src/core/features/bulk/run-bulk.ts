import type { Awaitable } from "../../../base/awaitable.ts";
import type { Call } from "../../call/call.ts";
import { stopIfAborted } from "../../call/holds.ts";
import { observe } from "../../call/observe.ts";
import { Trace } from "../../call/trace.ts";
import { ChatKitError } from "../../../contract/error.ts";
import type { BulkEnvelope, CallResult, Envelope } from "../../../contract/wire.ts";
import type { Operation } from "../../declare/operation.ts";
import { digest } from "../../../base/digest.ts";
import { remember } from "../../scope/remember.ts";
import { now } from "../../results/envelope.ts";
import { withOpenActions } from "../../results/next-actions.ts";
import { questionAfterChange, questionOf, requireToken, tokenFor } from "../../pipeline/confirm.ts";
import { keyEntryOf, keyReused, refuseUnlessOptional } from "../../pipeline/idempotency.ts";
import { parseArguments } from "../../pipeline/input.ts";
import { progressFor } from "../../pipeline/progress.ts";
import { type Preview, preview } from "./preview.ts";

const CHANGED =
  "The record changed after the call was confirmed, so it was skipped. Read it, and then try again.";

type RunOne = (call: Call) => Promise<CallResult>;

/** Runs a transition on each of a call's `ids`, in order, after one confirmation for all of them. */
export async function runBulk(call: Call, name: string, runOne: RunOne): Promise<BulkEnvelope> {
  const { operation: { info, declared }, ignored } = call;
  const transition = transitionFor(call, name);
  const previews = new Map<string, Preview>();
  for (const id of new Set(call.args.ids as string[])) {
    stopIfAborted(call);
    const previewed = await preview(await recordCall(call, transition, id), id, !!declared.confirm);
    if (!previews.has(previewed.id)) previews.set(previewed.id, previewed);
  }
  const isConfirmed = !!declared.confirm && await confirmAll(call, [...previews.values()]);
  await claimArguments(call);

  const progress = progressFor(call, { hasEnded: false });
  const items: Envelope[] = [];
  const refused: BulkEnvelope["refused"] = [];
  for (const previewed of previews.values()) {
    try {
      items.push(await runRecord(previewed, isConfirmed, runOne) as Envelope);
    } catch (refusal) {
      refused.push({ id: previewed.id, ...withOpenActions(call, refusal as ChatKitError).toJSON() });
    }
    await progress({ progress: items.length + refused.length, total: previews.size });
  }
  return {
    resource: info.resource,
    items,
    refused,
    next_cursor: null,
    allowed_next_actions: [],
    at: now(),
    ...ignored.length && { ignored },
    ...info.ui && { ui: { ...info.ui } },
  };
}

/** Where the bulk call has a question of its own, each record must still be as it was when that was asked. */
function transitionFor({ runtime, operation: { declared } }: Call, name: string): Operation {
  const transition = runtime.operations.get(name) as Operation;
  const hasOwnQuestion = declared.confirm && declared.confirm !== transition.declared.confirm;
  return hasOwnQuestion ? { ...transition, declared: { ...transition.declared, confirm: name } } : transition;
}

/** The call for one record. It has a key of its own, so a retry repeats no record that was done. */
async function recordCall(bulk: Call, transition: Operation, id: string): Promise<Call> {
  const { runtime, key, args: { ids: _, ...args }, options: { signal, surface, traceparent, waitUntil } } =
    bulk;
  const trace = new Trace(runtime.hooks, transition.info.name, bulk.trace.callId);
  Object.assign(trace, { principal: bulk.principal, resource: transition.info.resource });
  const idempotencyKey = key && digest("bulk", key.value, id);
  const options = { signal, surface, traceparent, waitUntil, idempotencyKey };
  const call = await parseArguments({ ...bulk, trace }, transition, { ...args, id }, options);
  return { ...call, key: call.key && { ...call.key, isAuto: !!key?.isAuto } };
}

/** Throws CONFIRMATION_REQUIRED if the call still has to be confirmed. Otherwise returns whether it has the token. */
async function confirmAll(call: Call, previews: Preview[]): Promise<boolean> {
  // A record that an earlier attempt has done keeps the token that it had, so a retry is not asked again.
  const token = tokenFor(call, undefined, previews.map((previewed) => previewed.token));
  if (call.own.confirm_token === token) return true;
  const records = previews.flatMap(({ ready }) => ready ? { ...ready.current, id: ready.id } : []);
  const { bulk } = call.operation.declared;
  const wording = (): Awaitable<string | false> =>
    typeof bulk === "object" && bulk.confirm
      ? questionOf(call, bulk.confirm, records)
      : joined(call, previews);
  const question = records.length > 0 &&
    (await wording() || questionAfterChange(call));
  requireToken(call, undefined, token, question);
  return false;
}

/** One question, made of the records' own. */
function joined({ operation: { derivedFrom } }: Call, previews: Preview[]): string | false {
  const idsByQuestion = new Map<string, string[]>();
  for (const { id, question } of previews) {
    if (question) idsByQuestion.set(question, [...idsByQuestion.get(question) ?? [], id]);
  }
  const count = previews.filter(({ ready }) => ready).length;
  const lines = [...idsByQuestion].map(([question, ids]) => `${ids.join(", ")}: ${question}`);
  return lines.length > 0 &&
    [`${derivedFrom?.info.title}: ${count} ${count === 1 ? "record" : "records"}.`, ...lines].join("\n");
}

/**
 * Stores the arguments under the bulk call's key. No answer is stored, since a retry runs the refused records
 * again.
 */
async function claimArguments(call: Call): Promise<void> {
  if (!call.key) return;
  const { name, fingerprint: value, owner } = keyEntryOf(call, call.key);
  let first = value;
  try {
    first = await remember(call.runtime.queue.ledger, { name, value, owner }, call.options.signal);
  } catch (error) {
    refuseUnlessOptional(call, error);
  }
  if (first !== value) throw keyReused();
}

function runRecord(
  { call, token, failure }: Preview,
  isConfirmed: boolean,
  runOne: RunOne,
): Promise<CallResult> {
  return observe(call.runtime.hooks, call.trace, call.options, async () => {
    try {
      if (failure) throw failure;
      return await runOne({ ...call, own: { ...call.own, confirm_token: isConfirmed ? token : undefined } });
    } catch (refusal) {
      if (!ChatKitError.is(refusal) || refusal.code !== "CONFIRMATION_REQUIRED") throw refusal;
      throw new ChatKitError("CONFLICT", CHANGED, {
        kind: "changed",
      });
    }
  });
}
