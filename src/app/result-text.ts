// Reads back what src/core/contract/describe.ts writes, for hosts that give a card only the text.
import type { CapabilityInfo } from "../core/contract/kit.ts";
import { type Action, type CallResult, type Envelope, isCallResult } from "../core/contract/wire.ts";
import { parseJson } from "../schema/json.ts";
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
  const at = new Date().toISOString();
  const offered = (one: { allowed_next_actions?: unknown }, args: Action["args"]): Action[] =>
    [one.allowed_next_actions ?? []].flat().map((label) => actionOf(String(label), args, resource, lookup));

  function record(one: Envelope): Envelope {
    const args = { ...one.id && { id: one.id }, ...one.version !== undefined && { if_version: one.version } };
    return { ...one, resource, at, allowed_next_actions: offered(one, args) };
  }

  const result = Array.isArray(items)
    ? {
      ...outline,
      at,
      items: items.map(record),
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

const ERROR_TEXT = /^([A-Z][A-Z\d_]*): (.*?)(?: Allowed next: ([\w ,=-]+?))?(?: \(ask the .*"(\w+)"\))?$/s;

/** The refusal that a text spells. */
export function readErrorText(text: string, call: Action, lookup: Lookup): Refusal | undefined {
  const [, code, message, labels, confirm_token] = ERROR_TEXT.exec(text) ?? [];
  if (!code) return undefined;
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

function actionOf(label: string, known: Action["args"], resource: string, lookup: Lookup): Action {
  const [capability, action] = label.split(" action=");
  const args: Action["args"] = { ...known, ...action && { action } };
  const title = humanize(action ?? (resource ? capability.replace(`${resource}_`, "") : capability));
  const info = lookup({ capability, title, args });
  if (info && info.kind !== "transition") delete args.if_version;
  return { capability, args, title: info?.title ?? title, intent: info?.intent };
}
