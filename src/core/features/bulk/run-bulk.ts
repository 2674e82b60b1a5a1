import { pick } from "../../../base/objects.ts";
import type { Awaitable } from "../../../base/awaitable.ts";
import type { Call } from "../../call/call.ts";
import { observe } from "../../call/observe.ts";
import { refusalFor, Trace } from "../../call/trace.ts";
import type { ChatKitError } from "../../../contract/error.ts";
import type { BulkEnvelope, CallResult, Envelope } from "../../../contract/wire.ts";
import { digest } from "../../../base/digest.ts";
import { stopIfAborted } from "../../scope/refusals.ts";
import { runWrite } from "../../pipeline/pipeline.ts";
import { now } from "../../results/envelope.ts";
import { withOpenActions } from "../../results/next-actions.ts";
import {
  questionAfterChange,
  questionOf,
  refuseIfOnlyAsked,
  requireToken,
  tokenFor,
} from "../../pipeline/confirm.ts";
import { keyEntryOf, keyReused, rememberArguments } from "../../pipeline/idempotency.ts";
import { parseArguments } from "../../pipeline/input.ts";
import { progressFor } from "../../pipeline/progress.ts";
import { type Preview, preview } from "./preview.ts";

/** Runs a transition on each of a call's `ids`, in order, after one confirmation for all of them. */
export async function runBulk(call: Call): Promise<BulkEnvelope> {
  const { operation: { info, declared }, ignored } = call;
  const ids = [...new Set(call.args.ids as string[])];
  // The arguments may be large, so the records share one copy of them, and its digests.
  const template = await parseFor(call, ids[0]);
  const previews = new Map<string, Preview>();
  for (const id of ids) {
    stopIfAborted(call.options.signal);
    const previewed = await preview(recordCall(call, template, id), !!declared.confirm);
    if (!previews.has(previewed.id)) previews.set(previewed.id, previewed);
  }
  const isConfirmed = !!declared.confirm && await confirmAll(call, [...previews.values()]);
  refuseIfOnlyAsked(call);
  await claimArguments(call);

  const progress = progressFor(call, { hasEnded: false });
  const items: Envelope[] = [];
  const refused: BulkEnvelope["refused"] = [];
  for (const previewed of previews.values()) {
    try {
      items.push(await runRecord(call, template, previewed, isConfirmed) as Envelope);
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

/** Parses the bulk call's arguments as those of its transition. */
function parseFor(bulk: Call, id: string): Promise<Call> {
  const { operation: { declared, derivedFrom }, key, args: { ids: _, ...args }, options } = bulk;
  // The bulk call's own question, or its lack of one, is about the records as they were when it was worded.
  const isPinned = typeof declared.bulk === "object" && !!declared.bulk.confirm;
  return parseArguments(
    { ...bulk, trace: new Trace(bulk.runtime.hooks), mode: { name: "bulk", isPinned } },
    derivedFrom!,
    { ...args, id },
    { ...pick(options, ["signal", "surface", "traceparent", "waitUntil"]), idempotencyKey: key?.value },
  );
}

/** The call for one record. It has a key of its own, so a retry repeats no record that was done. */
function recordCall(bulk: Call, parsed: Call, id: string, trace: Trace = traceFor(bulk, id)): Call {
  const key = bulk.key && { value: digest("bulk", bulk.key.value, id), isAuto: bulk.key.isAuto };
  return { ...parsed, trace, key, own: { id }, target: { type: parsed.target!.type, id } };
}

function traceFor({ runtime, operation: { info, derivedFrom }, principal, trace }: Call, id: string): Trace {
  const own = new Trace(runtime.hooks, derivedFrom?.info.name, trace);
  return Object.assign(own, { principal, resource: info.resource, recordId: id });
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
  const key = call.trace.during("ledger", () => keyEntryOf(call));
  if (key && await rememberArguments(call, key) !== key.fingerprint) {
    throw keyReused();
  }
}

function runRecord(
  bulk: Call,
  template: Call,
  { trace, sentId, token, failure }: Preview,
  isConfirmed: boolean,
): Promise<CallResult> {
  return observe(bulk.runtime.hooks, trace, bulk.options, async () => {
    try {
      if (failure) throw failure;
      // Each `execute` gets an input of its own, which it may change.
      const { input } = await parseFor(bulk, sentId);
      const call = recordCall(bulk, { ...template, input }, sentId, trace);
      const needsToken = isConfirmed || call.mode.name === "bulk" && call.mode.isPinned;
      return await runWrite({ ...call, own: { ...call.own, confirm_token: needsToken ? token : undefined } });
    } catch (thrown) {
      throw refusalFor(trace, thrown, "input");
    }
  });
}
