// Reads the text that describe.ts writes, for a card whose chat app passes on nothing but the text.
// tests/ui/runtime/result-text.test.ts sends results and errors through both, so a change of wording fails there.
import { parseJson } from "../base/json.ts";
import { fieldsOf } from "../base/objects.ts";
import type { Issue } from "../schema/issues.ts";
import { ASK_TOKEN } from "./kit.ts";
import { actionLabel, findOutline, mapLabels, mapRelated, type Outline } from "./outline.ts";
import { type Action, type CallResult, type ErrorBody, isCallResult } from "./wire.ts";

/**
 * Reads a result from its text. Where the outline has no data, the author's words stand in for it, and
 * `isPartial` is set, as it is when data was cut. `actionFor` is given each label and the outline that lists it.
 */
export function parseResultText(
  text: string,
  actionFor: (label: string, owner: Outline, resource: string) => Action,
): { result: CallResult; isPartial: boolean } | undefined {
  const found = findOutline(text);
  if (!found || found.after) return undefined;
  const { before, outline } = found;
  const shared = { resource: outline.resource, at: new Date().toISOString() };
  const named = (label: string, owner: Outline): Action => actionFor(label, owner, String(outline.resource));
  const fields = mapRelated(mapLabels(outline, named), (entry) => {
    const label = actionLabel({
      capability: String(entry.capability),
      title: "",
      args: fieldsOf(entry.args),
    });
    return { title: named(label, {}).title, ...entry };
  });
  const result = Array.isArray(fields.items)
    ? { ...fields, ...shared, items: fields.items.map((item) => ({ ...item, ...shared })) }
    : { data: before.slice(0, -1), ...fields, ...shared };
  return isCallResult(result) ? { result, isPartial: !!(before || outline.omitted) } : undefined;
}

/** Reads an error from its text. `actionFor` is given each label, and the confirmation token if there is one. */
export function parseErrorText(
  text: string,
  actionFor: (label: string, confirmToken: string | undefined) => Action,
): ErrorBody["error"] | undefined {
  const [, code, rest] = /^([A-Z][A-Z\d_]*): (.*)/s.exec(text) ?? [];
  if (!code) return undefined;
  // The text has no token for a card, which must ask for the question again.
  const [question, tool] = splitEnding(rest, " (The card asks the person about ", /^([\w-]+)\. [^()]*\)$/);
  if (tool) return { code, message: question, allowed_next_actions: [actionFor(tool, ASK_TOKEN)] };
  const [beforeToken, token, files] = splitEnding(
    rest,
    " (to confirm, ",
    /"(\w+)"\)(?: \(send ([^()]+) again too\))?$/,
  );
  const [beforeLabels, labels] = splitEnding(beforeToken, " Allowed next: ", /^([\w ,=-]+)$/);
  const [message, error_id] = splitEnding(beforeLabels, " (error id ", /^([\w-]+)\)$/);
  return {
    code,
    message,
    kind: message.startsWith("The call was not confirmed") ? "declined" : undefined,
    details: code === "INVALID_INPUT"
      ? { issues: parseIssues(message) }
      : error_id
      ? { error_id }
      : files
      ? { files: files.split(", ") }
      : undefined,
    allowed_next_actions: labels?.split(", ").map((label) => actionFor(label, token)),
  };
}

/** Reads an issue. A missing argument's `code` and `expected` come from its message. */
function parseIssue(path: string, message: string): Issue {
  const wanted = /^required, expected (.{1,400})$/.exec(message)?.[1];
  return wanted ? { path, message, code: "required", expected: parseExpected(wanted) } : { path, message };
}

function parseExpected(words: string): Issue["expected"] {
  // Choices are JSON values joined by "or", which may also stand inside a string.
  const list = words.replace(/("(?:\\.|[^"\\])*")| or /g, (_, string) => string ?? ",");
  const choices = parseJson(`[${list}]`);
  if (Array.isArray(choices)) return { enum: choices.filter((choice) => choice !== null) };
  if (words.startsWith("an ISO date")) return { type: "string", format: "date-time" };
  const type = /^an? (string|number|integer|boolean|array|object)( or null)?$/.exec(words)?.[1];
  return type ? { type } : {};
}

function parseIssues(summary: string): Issue[] {
  return summary.split("; ").flatMap((issue) => {
    const [, path, message] = /^([\w.-]+): (.*)/s.exec(issue) ?? [];
    return path ? parseIssue(path, message) : [];
  });
}

/**
 * Takes off what follows the last `marker`, if it fits `pattern`. One pattern for the whole text would be
 * quadratic.
 */
function splitEnding(
  text: string,
  marker: string,
  pattern: RegExp,
): [before: string, ...captured: (string | undefined)[]] {
  const start = text.lastIndexOf(marker);
  const match = start < 0 ? null : pattern.exec(text.slice(start + marker.length));
  return match ? [text.slice(0, start), ...match.slice(1)] : [text];
}
