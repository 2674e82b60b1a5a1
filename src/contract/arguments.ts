import { parseJson } from "../base/json.ts";
import { isObject } from "../base/objects.ts";
import { type Issue, MAX_ISSUES, received, rounding, summarize } from "../schema/issues.ts";
import { ChatKitError } from "./error.ts";

/** Arguments as an object, whether they came as one, as JSON text that parses exactly, or not at all. */
export function argumentsObject(sent: unknown): Record<string, unknown> | undefined {
  const args = typeof sent === "string" ? (sent.trim() ? parseJson(sent) : {}) : sent ?? {};
  return isObject(args) && !rounding(sent) ? args : undefined;
}

/** The refusal of arguments that have these issues. */
export function invalidInput(issues: Issue[]): ChatKitError {
  return new ChatKitError("INVALID_INPUT", summarize(issues), {
    details: { issues: issues.slice(0, MAX_ISSUES) },
  });
}

/** Arguments as an object. Throws INVALID_INPUT where they can't be read as one. */
export function requireArguments(sent: unknown): Record<string, unknown> {
  const args = argumentsObject(sent);
  if (args) return args;
  throw invalidInput([{ path: "", message: rounding(sent) ?? "expected the arguments as one JSON object" }]);
}

/** The refusal of a grouped tool's `action`, which lists the valid ones. */
export function unknownAction(action: unknown, actions: string[]): ChatKitError {
  const got = action === undefined ? "" : `, received ${received(action)}`;
  return invalidInput([{
    path: "action",
    message: `expected one of ${[...actions, "help"].join(", ")}${got}`,
  }]);
}
