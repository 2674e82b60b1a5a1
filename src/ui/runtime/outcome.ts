import { fieldsOf } from "../../base/objects.ts";
import { isErrorBody } from "../../contract/error.ts";
import type { Action, CallResult, Envelope, ErrorBody, ListEnvelope } from "../../contract/wire.ts";
import type { Issue } from "../../schema/issues.ts";
import type { Transport } from "./state.ts";

/** A refusal, as plain JSON. */
export type Refusal = ErrorBody["error"];

/** How a call ended. */
export type Outcome = { result: CallResult; error?: undefined } | { result?: undefined; error: Refusal };

/** The error for a call that got no response from the kit. */
export const NO_RESPONSE: Refusal = {
  code: "INTERNAL",
  kind: "no_answer",
  message: "There was no response.",
  details: { outcome: "unknown" },
};

/**
 * The fields of a record or a list, all optional, for code that accepts either of them or no result at all.
 */
export function resultFields(result: CallResult | undefined): Partial<Envelope & ListEnvelope> {
  return result ?? {};
}

/** Makes a call, and returns its result or its refusal. Never rejects. */
export async function outcomeOf(
  transport: Transport,
  { capability, args }: Action,
  signal?: AbortSignal,
): Promise<Outcome> {
  try {
    return { result: await transport.call(capability, args, undefined, { signal }) };
  } catch (thrown) {
    return { error: refusalOf(thrown) };
  }
}

/**
 * Makes an error in the shape of a ChatKitError, for a transport to throw, so that cards need not bundle the
 * class.
 */
export function toError(error: Refusal): Error {
  return Object.assign(new Error(), error, { toJSON: () => ({ error }) });
}

/** Extracts the refusal from what a transport threw. */
export function refusalOf(thrown: unknown): Refusal {
  const { toJSON } = fieldsOf(thrown);
  const body = typeof toJSON === "function" && toJSON.call(thrown);
  return isErrorBody(body) ? body.error : NO_RESPONSE;
}

/**
 * Like `outcomeOf`, for a read. A read changes nothing, so its error never says that the outcome is unknown.
 */
export async function readOutcomeOf(
  transport: Transport,
  read: Action,
  signal?: AbortSignal,
): Promise<Outcome> {
  const outcome = await outcomeOf(transport, read, signal);
  if (!outcome.error?.details?.outcome) return outcome;
  const { outcome: _, ...details } = outcome.error.details;
  return { error: { ...outcome.error, details } };
}

/** Whether the same call may succeed later. */
export function isTemporary({ code }: Refusal): boolean {
  return ["INTERNAL", "UNAVAILABLE", "RATE_LIMITED"].includes(code);
}

/** Whether a call failed with NOT_FOUND for a record that the card shows, alone or in a list. */
export function missesShownRecord({ code }: Refusal, call: Action, shown: CallResult | undefined): boolean {
  const { items = [], id } = resultFields(shown);
  return code === "NOT_FOUND" && !!call.args.id &&
    [id, ...items.map((item) => item.id)].includes(call.args.id as string);
}

/** Whether a refusal means that the record may no longer be as the card shows it. */
export function isStale({ code, details, allowed_next_actions }: Refusal): boolean {
  return code === "ILLEGAL_TRANSITION" || code === "CONFLICT" || !!details?.outcome ||
    code === "FORBIDDEN" && !!allowed_next_actions;
}

/** The problems with each argument, if the refusal lists them. */
export function issuesOf(error: Refusal | undefined): Issue[] {
  const issues = error?.code === "INVALID_INPUT" && error.details?.issues;
  return Array.isArray(issues) ? issues.filter((issue) => typeof issue?.path === "string") : [];
}
