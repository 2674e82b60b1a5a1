// A confirmation is about the record as it was when the kit asked. This file detects when it no longer
// applies.
import { confirmationOf } from "../../contract/error.ts";
import type { CallResult } from "../../contract/wire.ts";
import { type Refusal, resultFields } from "./outcome.ts";

/** The refusal that the kit would return if the person confirmed after the record had changed. */
export const RECORD_CHANGED: Refusal = {
  code: "CONFLICT",
  kind: "stale_version",
  message: "The record has changed, and nothing was done.",
};

/** Whether a refusal asks to confirm an action on a record that has changed between two reads. */
export function isOutdatedConfirmation(
  error: Refusal | undefined,
  before: CallResult | undefined,
  after: CallResult | undefined,
): boolean {
  const asked = error && confirmationOf(error);
  const [was, is] = [resultFields(before), resultFields(after)];
  if (!asked || is.id == null || asked.args.id !== is.id) return false;
  const isOffered = is.allowed_next_actions!.some(({ capability, args }) =>
    capability === asked.capability && args.action === asked.args.action
  );
  return !isOffered ||
    !!before && (was.state !== is.state || was.version !== is.version || was.stamp !== is.stamp);
}
