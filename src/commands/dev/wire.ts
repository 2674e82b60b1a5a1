// The messages between the workbench's server and its page. Both come from one release, so these types may
// change freely.
import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import type { CapabilityInfo } from "../../contract/kit.ts";
import type { LintFinding } from "../../contract/lint.ts";

/** Whom the page acts as: one of the module's `callers`, or else a typed token, or else nobody. */
export interface CallerChoice {
  label?: string;
  token?: string;
}

/** A transition in a diagram. */
export interface DrawnTransition {
  name: string;
  /** Undefined for a transition that no caller can run. */
  capability?: string;
  from: string[];
  /** Empty where it keeps the state, or removes the record. */
  to: string[];
  removes?: boolean;
}

/** A resource's states and transitions. */
export interface DrawnLifecycle {
  resource: string;
  /** The initial state is first. */
  states: string[];
  transitions: DrawnTransition[];
}

/** What the page knows of the kit, whoever the caller is. */
export interface Overview {
  callers: string[];
  capabilities: CapabilityInfo[];
  lifecycles: DrawnLifecycle[];
  findings: LintFinding[];
  runsWorker: boolean;
}

/** How one run of the module went. */
export interface Loaded {
  module: string;
  overview?: Overview;
  /** Why the module could not be loaded. */
  loadError?: string;
}

/** The tools that one caller is shown. */
export interface ToolList {
  tools: Tool[];
  refusal?: string;
}

/** Something that was thrown, and that no caller is told of. */
export interface HiddenError {
  /** The step of the call, as it is reported to `onError`. */
  step?: string;
  /** Its stack, and those of its causes. */
  text: string;
}

/** How many of the calls in a race ended in one way. */
export interface Tally {
  /** `done`, `replayed` or an error code. */
  outcome: string;
  count: number;
  /** The message of the first such refusal. */
  message?: string;
}

/** A line in the list of calls. */
export interface Entry {
  id: string;
  capability: string;
  args?: unknown;
  /** A `lookup` is the page's own read, such as a picker's. `background` is an error outside any call. */
  source: "form" | "card" | "lookup" | "mcp" | "race" | "background";
  caller?: string;
  durationMs?: number;
  result?: CallToolResult;
  /** The card that draws the result. */
  cardUri?: string;
  race?: { tallies: Tally[]; keyed: boolean; question?: string };
  errors: HiddenError[];
}

/** A call that the page asks for. */
export interface CallRequest {
  caller: CallerChoice;
  capability: string;
  args: Record<string, unknown>;
  source: Entry["source"];
  /** For a race: whether all its calls share an idempotency key. */
  keyed?: boolean;
}

/** A message on the page's event stream. */
export type PageEvent = { loaded: Loaded } | { entry: Entry };

/** How many calls a race sends. */
export const RACE_SIZE = 50;
