// The fixtures are built by the code that builds real results, so the two can't drift apart.
import { invalidInput, unknownAction } from "../contract/arguments.ts";
import { describeEnvelope } from "../contract/describe.ts";
import { type Envelope, STATELESS } from "../contract/wire.ts";
import { missingText } from "../schema/issues.ts";
import { failureResult, successResult } from "../contract/tool-result.ts";
import type { ToolResult } from "./results.ts";

/** A successful tool result, for testing code that reads tool results. */
export function successFixture(fields: Partial<Envelope> = {}): ToolResult {
  const at = "2026-01-01T00:00:00.000Z";
  const envelope = {
    resource: "thing",
    id: null,
    state: STATELESS,
    data: {},
    allowed_next_actions: [],
    at,
    ...fields,
  };
  return successResult(envelope, describeEnvelope(envelope));
}

/** A tool's refusal of its arguments. */
export function invalidInputFixture(
  issues: { path: string; message: string }[] = [missingText("id")],
): ToolResult {
  return failureResult(invalidInput(issues));
}

/** A grouped tool's refusal of an action that is not among `actions`. */
export function unknownActionFixture(action = "unknown", actions: string[] = ["get"]): ToolResult {
  return failureResult(unknownAction(action, actions));
}
