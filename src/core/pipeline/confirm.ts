import { toJson } from "../../base/json.ts";
import { pick } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { withoutPath } from "../../schema/field-paths.ts";
import type { Call, Loaded } from "../call/call.ts";
import { callerName, idScopeOf } from "../call/identity.ts";
import { runHook } from "../call/run-hook.ts";
import { ChatKitError } from "../../contract/error.ts";
import { withoutFiles } from "../../contract/files.ts";
import { AUTO_KEY, isAsk } from "../../contract/kit.ts";
import type { Action } from "../../contract/wire.ts";
import { volatilePaths } from "../declare/field-hints.ts";
import type { Declared } from "../declare/operation.ts";
import { digest } from "../../base/digest.ts";
import { actionFor } from "../results/next-actions.ts";
import { exactDigest } from "./argument-digests.ts";

// The token is not a secret, so 128 bits are enough, and a model copies them more reliably.
const TOKEN_LENGTH = 32;

/** Asks for confirmation, unless the call needs none, or has the token for these arguments and this record. */
export async function confirm(call: Call, record: Loaded | undefined): Promise<void> {
  const { operation: { declared }, mode, own, trace } = call;
  const isPinned = mode.name === "bulk" && mode.isPinned;
  if (mode.name === "timer") return;
  if (!declared.confirm && !isPinned) return refuseIfOnlyAsked(call);
  const token = await trace.during("check", () => confirmToken(call, record));
  if (own.confirm_token === token) return;

  if (isPinned) throw changedMeanwhile();
  const question = await questionOf(call, declared.confirm, record?.current) || questionAfterChange(call);
  // A bulk call has asked its one question before any record ran.
  if (question && mode.name === "bulk") throw changedMeanwhile();
  requireToken(call, record, token, question);
}

/** Stops a call that only asks for its question, and has none. */
export function refuseIfOnlyAsked({ own }: Call): void {
  if (!isAsk(own.confirm_token)) return;
  const message = "Nothing was done. This call needs no confirmation, so repeat it without confirm_token.";
  throw new ChatKitError("CONFIRMATION_REQUIRED", message, { kind: "not_needed" });
}

function changedMeanwhile(): ChatKitError {
  const message = "The record changed after the call began, so it was skipped. Read it, and then try again.";
  return new ChatKitError("CONFLICT", message, { kind: "changed" });
}

/** A person who agreed to something that has since changed is asked again, even if it now needs no question. */
export function questionAfterChange(call: Call): string | false {
  return hasToken(call) && `${call.operation.info.title}?`;
}

function hasToken({ own }: Call): boolean {
  return own.confirm_token?.length === TOKEN_LENGTH;
}

/** The question that a declaration's `confirm` returns for a call, or false if the call needs none. */
export async function questionOf(
  call: Call,
  wording: Declared["confirm"],
  subject: unknown,
): Promise<string | false> {
  const question = typeof wording === "function"
    ? await runHook(call, "check", () => wording(call.input, subject))
    : wording;
  // Only false means no question. A hook that returns nothing by mistake must not let the write through.
  return question !== false && (typeof question === "string" && question || `${call.operation.info.title}?`);
}

/** Throws CONFIRMATION_REQUIRED for a call that does not have its token, unless it needs no confirmation. */
export function requireToken(
  call: Call,
  record: Loaded | undefined,
  token: string,
  question: string | false,
): void {
  const { operation, own, key } = call;
  if (question === false) return refuseIfOnlyAsked(call);
  const { args: input, files } = withoutFiles(call.args, operation.input.json);
  const args = toJson({
    id: record?.id,
    ...input,
    ...pick(own, ["idempotency_key"]),
    ...key?.isAuto && { [AUTO_KEY]: key.value },
    ...own.if_version && { if_version: record?.current.version },
    confirm_token: token,
  }) as Action["args"];
  const reason = `The ${
    record || operation.derivedFrom ? "record" : "caller"
  } or the arguments changed after the last question.`;
  // The action that repeats the call leaves the ignored arguments out, so its result could not list them.
  const note = call.ignored.length ? ` (Ignored arguments: ${call.ignored.map(quote).join(", ")}.)` : "";
  const details = { ...hasToken(call) && { changed: true, reason }, ...files.length && { files } };
  throw new ChatKitError("CONFIRMATION_REQUIRED", question + note, {
    details: Object.keys(details).length ? details : undefined,
    allowed_next_actions: [actionFor(operation, args)],
  });
}

/** The token for a call. It depends on the record as the caller sees it or, with no record, on the caller's name. */
export async function confirmToken(call: Call, record: Loaded | undefined): Promise<string> {
  const { operation: { view, info }, runtime, principal } = call;
  if (!record) return tokenFor(call, undefined, callerName(runtime.hooks, principal));
  const { state, version, view: stored } = record.current;
  const seen = volatilePaths(info.fields).reduce(withoutPath, await view.parse(stored));
  return tokenFor(call, record.id, [state, String(version), seen]);
}

/** A token that ties a call's arguments to what the question was about. */
export function tokenFor(call: Call, id: string | undefined, subject: unknown): string {
  const { operation: { info, type }, principal, mode } = call;
  // The records of a bulk call share their arguments, which must not be hashed again for each.
  const args = mode.name === "bulk" ? exactDigest(call) : call.args;
  return digest("confirm", info.name, idScopeOf(type, principal), id, args, subject).slice(0, TOKEN_LENGTH);
}
