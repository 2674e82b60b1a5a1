import type { AuthInfo, CallOptions, CapabilityInfo, Kit } from "../../contract/kit.ts";
import type { Action, CallResult } from "../../contract/wire.ts";

/** A successful call's result, with the text that the model reads. */
export interface ToolOutput {
  /** The capability that ran. Undefined for a grouped tool's help. */
  capability?: string;
  result: CallResult;
  text: string;
}

/** A kit's capabilities as tools, either one for each capability or one for each group. */
export interface ToolSet {
  /** Every tool. */
  list(): CapabilityInfo[];
  /** The tools that this caller may see. */
  listFor(auth: AuthInfo | undefined): Promise<CapabilityInfo[]>;
  /** The capability that a call would run, if the kit knows it. */
  capabilityOf(name: string, args: Record<string, unknown> | undefined): CapabilityInfo | undefined;
  /** An action that names a capability, as the call of a tool. */
  asTool(action: Action): Action;
  /** Calls a tool. */
  run(name: string, args: unknown, auth: AuthInfo | undefined, options: CallOptions): Promise<ToolOutput>;
}

/** One tool for each capability. */
export function flatToolSet(kit: Kit): ToolSet {
  return {
    list: () => kit.list(),
    listFor: (auth) => kit.listFor(auth),
    capabilityOf: (name) => kit.get(name),
    asTool: (action) => action,
    async run(name, args, auth, options): Promise<ToolOutput> {
      const result = await kit.call(name, args, auth, options);
      return { capability: name, result, text: kit.describe(name, result) };
    },
  };
}
