// Reads back what src/core/contract/describe.ts writes, for hosts that give a card only the text.
import type { CapabilityInfo } from "../core/contract/kit.ts";
import { type Action, type CallResult, type Envelope, isCallResult } from "../core/contract/wire.ts";
import { parseJson } from "../base/json.ts";
import type { Refusal } from "./outcome.ts";
import { humanize } from "./wording.ts";

/** Finds the manifest's entry for an action. */
export type Lookup = (action: Action) => CapabilityInfo | undefined;

const OUTLINE = Symbol();

/** The result that a text's last line outlines. Where that has no data, the author's own text stands in. */
export function readResultText(text: string, call: Action, lookup: Lookup): CallResult | undefined {
  const cut = text.lastIndexOf("\n");
  const outline = Object(parseJson(text.slice(cut + 1)));
  const { resource, items, next_cursor: cursor } = outline;
  const prefix = resource ? `${resource}_` : "";
  const at = new Date().toISOString();
  const offered = (one: { allowed_next_actions?: unknown }, args: Action["args"]): Action[] =>
    [one.allowed_next_actions ?? []].flat().map((label) => actionOf(String(label), args, prefix, lookup));

  function record(one: Envelope): Envelope {
    const args = { ...one.id && { id: one.id }, ...one.version !== undefined && { if_version: one.version } };
    return { ...one, resource, at, allowed_next_actions: offered(one, args) };
  }

  const result = Array.isArray(items)
    ? {
      ...outline,
      at,
      items: items.map((item) => record(Object(item))),
      allowed_next_actions: offered(outline, {}).map((action) =>
        (action.args.action ?? action.capability.slice(-4)) === "list"
          ? { ...action, title: "Next page", args: { ...call.args, ...action.args, cursor } }
          : action
      ),
    }
    : record({ data: text.slice(0, Math.max(cut, 0)), ...outline });
  if (!isCallResult(result)) return undefined;
  return cut < 0 && !outline.omitted ? result : Object.assign(result, { [OUTLINE]: true });
}

/** Whether a result was read from a text that leaves out some of its data. */
export function isOutline(result: CallResult): boolean {
  return OUTLINE in result;
}

/** The refusal that a text spells. */
export function readErrorText(text: string, call: Action, lookup: Lookup): Refusal | undefined {
  const [, code, rest] = /^([A-Z][A-Z\d_]*): (.*)/s.exec(text) ?? [];
  if (!code) return undefined;
  const [beforeToken, confirm_token] = splitEnding(rest, " (ask the ", /"(\w+)"\)$/);
  const [message, labels] = splitEnding(beforeToken, " Allowed next: ", /^([\w ,=-]+)$/);
  const { id } = call.args;
  const args = confirm_token ? { ...call.args, confirm_token } : id === undefined ? {} : { id };
  const issues = message.split("; ").flatMap((issue) => {
    const [, path, message] = /^([\w.-]+): (.*)/s.exec(issue) ?? [];
    return path ? { path, message } : [];
  });
  return {
    code,
    message,
    kind: /^The person (declined|cancelled)/.exec(message)?.[1],
    details: code === "INVALID_INPUT" ? { issues } : undefined,
    allowed_next_actions: labels?.split(", ").map((label) => actionOf(label, args, "", lookup)),
  };
}

/** Takes off what follows the last `marker`, if it fits `pattern`. One pattern for the whole text would be quadratic. */
function splitEnding(text: string, marker: string, pattern: RegExp): [before: string, captured?: string] {
  const start = text.lastIndexOf(marker);
  const match = start < 0 ? null : pattern.exec(text.slice(start + marker.length));
  return match ? [text.slice(0, start), match[1]] : [text];
}

function actionOf(label: string, known: Action["args"], prefix: string, lookup: Lookup): Action {
  const [capability, action] = label.split(" action=");
  const args: Action["args"] = { ...known, ...action && { action } };
  const title = humanize(action ?? capability.replace(prefix, ""));
  const info = lookup({ capability, title, args });
  if (info && info.kind !== "transition") delete args.if_version;
  return { capability, args, title: info?.title ?? title, intent: info?.intent };
}
