// How a card learns titles and schemas. Chat apps differ in what they pass on, so there are two ways.
import type { CapabilityInfo } from "./kit.ts";
import type { Action } from "./wire.ts";

/** The MCP resource that holds the caller's whole manifest. */
export const MANIFEST_URI = "chat-kit://manifest";

/** The key, in a tool result's `_meta`, of the part of the manifest that this result needs. */
export const MANIFEST_META = "chat-kit/manifest";

/** The tool through which a card confirms a write. Chat apps hide it from the model. */
export const CONFIRM_TOOL = "kit_confirm";

/** The argument of `CONFIRM_TOOL` that names the tool to run. The others are that tool's own. */
export const TOOL_ARGUMENT = "kit_tool";

/** A manifest for a card. Its capabilities are the flat ones, however the tools are served. */
export interface CardManifest {
  version: 1;
  tools?: "flat" | "grouped";
  capabilities: CapabilityInfo[];
}

/** The capability that an action calls, by its own name or as the `action` of a grouped tool. */
export function resolveAction(
  get: (name: string) => CapabilityInfo | undefined,
  { capability, args }: Pick<Action, "capability" | "args">,
): CapabilityInfo | undefined {
  const action = args?.action;
  const members = typeof action === "string" ? [get(`${capability}_${action}`), get(action)] : [];
  return members.find((info) => info && (info.group ?? info.resource) === capability) ?? get(capability);
}
