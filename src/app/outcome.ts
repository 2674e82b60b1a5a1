import { fieldsOf } from "../base/objects.ts";
import { type ErrorBody, isErrorBody } from "../core/contract/error.ts";
import { completeIssue } from "../core/contract/parse-text.ts";
import type { Action, CallResult, Envelope, ListEnvelope } from "../core/contract/wire.ts";
import type { Issue } from "../schema/issues.ts";
import type { Transport } from "./state.ts";

/** A refusal, as plain JSON. */
export type Refusal = ErrorBody["error"];

/** How a call ended. */
export type Outcome = { result: CallResult; error?: undefined } | { result?: undefined; error: Refusal };

/** The error of a call that got no answer from the kit. */
export const NO_ANSWER: Refusal = {
  code: "INTERNAL",
  message: "No answer came back.",
  details: { outcome: "unknown" },
};

/** The fields of a record or of a page, for code that takes either, or no result at all. */
export function resultFields(result: CallResult | undefined): Partial<Envelope & ListEnvelope> {
  return result ?? {};
}

/** Waits for a call. Never rejects. */
export async function outcomeOf(transport: Transport, { capability, args }: Action): Promise<Outcome> {
  try {
    return { result: await transport.call(capability, args) };
  } catch (thrown) {
    const { toJSON } = fieldsOf(thrown);
    const body = typeof toJSON === "function" && toJSON.call(thrown);
    return isErrorBody(body) ? body : { error: NO_ANSWER };
  }
}

/** Whether a refusal means that the record may no longer be as the card shows it. */
export function isStale({ code, details, allowed_next_actions }: Refusal): boolean {
  return code === "ILLEGAL_TRANSITION" || code === "CONFLICT" || !!details?.outcome ||
    code === "FORBIDDEN" && !!allowed_next_actions;
}

/** What is wrong with each argument, where a refusal says. */
export function issuesOf(error: Refusal | undefined): Issue[] {
  const issues = error?.code === "INVALID_INPUT" && error.details?.issues;
  return Array.isArray(issues)
    ? issues.filter((issue) => typeof issue?.path === "string").map(completeIssue)
    : [];
}
