import { z } from "zod/v4"; // zod 3.25 has this entry too
import { descriptionOf, type Kit } from "../../contract/kit.ts";
import { withOpenObjects } from "./open-objects.ts";
import { type AgentOptions, type AgentResult, prepareAgent } from "./run-tool.ts";

/** A tool in the shape that the agent runtime apogee-agent accepts. */
export interface AgentTool<Ctx = unknown> {
  /** The capability's name. */
  name: string;
  /** What the tool does, for the model. */
  description: string;
  /** Converts to the capability's JSON Schema. It accepts any object, because the kit validates the input. */
  input: z.ZodType<Record<string, unknown>>;
  /** Calls the capability. It never rejects. */
  execute(input: unknown, use: { ctx: Ctx; toolUseId: string; signal?: AbortSignal }): Promise<AgentResult>;
}

/**
 * Creates a tool for each capability, for an agent runtime that accepts zod schemas.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { toAgentTools } from "@afford/chat-kit/agent";
 *
 * declare const kit: Kit;
 *
 * const tools = toAgentTools(kit, { auth: (ctx: { token: string }) => ({ token: ctx.token }) });
 * ```
 */
export function toAgentTools<Ctx = unknown>(kit: Kit, options: AgentOptions<Ctx> = {}): AgentTool<Ctx>[] {
  const { capabilities, run } = prepareAgent(kit, options);
  return capabilities.map((info) => ({
    name: info.name,
    description: descriptionOf(info),
    input: z.looseObject({}).meta(structuredClone(withOpenObjects(info.input_schema))),
    execute: (input, { ctx, toolUseId, signal }) =>
      run({ name: info.name, input, ctx, id: toolUseId, signal }),
  }));
}
