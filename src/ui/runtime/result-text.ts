// A result's text names an action only by its label. This file restores each action's title and arguments.
import type { CapabilityInfo } from "../../contract/kit.ts";
import { parseActionLabel } from "../../contract/outline.ts";
import { parseErrorText, parseResultText } from "../../contract/parse-text.ts";
import type { Action, CallResult } from "../../contract/wire.ts";
import type { Refusal } from "./outcome.ts";
import { humanize } from "./wording.ts";

/** Finds the manifest's entry for an action. */
export type Lookup = (action: Action) => CapabilityInfo | undefined;

const PARTIAL = Symbol();

/** Reads the result of `call` from its text. */
export function readResultText(text: string, call: Action, lookup: Lookup): CallResult | undefined {
  const parsed = parseResultText(text, (label, { id, version, items, next_cursor: cursor }, resource) => {
    const args = { ...!!id && { id }, ...version !== undefined && { if_version: version } };
    const action = actionOf(label, args, `${resource}_`, lookup);
    return items && (action.args.action ?? action.capability.slice(-4)) === "list"
      ? { ...action, title: "Next page", args: { ...call.args, ...action.args, cursor } }
      : action;
  });
  return parsed?.isPartial ? Object.assign(parsed.result, { [PARTIAL]: true }) : parsed?.result;
}

/** Whether a result was read from a text that leaves out some of its data. */
export function isPartial(result: CallResult): boolean {
  return PARTIAL in result;
}

/** Reads the refusal of `call` from its text. */
export function readErrorText(text: string, call: Action, lookup: Lookup): Refusal | undefined {
  const { id } = call.args;
  return parseErrorText(text, (label, confirm_token) => {
    const args = confirm_token ? { ...call.args, confirm_token } : id === undefined ? {} : { id };
    return actionOf(label, args, "", lookup);
  });
}

function actionOf(label: string, knownArgs: Action["args"], prefix: string, lookup: Lookup): Action {
  const { capability, action } = parseActionLabel(label);
  const args: Action["args"] = { ...knownArgs, ...action && { action } };
  const title = humanize(action ?? capability.replace(prefix, ""));
  const info = lookup({ capability, title, args });
  if (info && info.kind !== "transition") delete args.if_version;
  return { capability, args, title: info?.title ?? title, intent: info?.intent };
}
