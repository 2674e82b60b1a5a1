import { z } from "zod/v4"; // zod 3.25 has this entry too
import { descriptionOf, type Kit } from "../core/contract/kit.ts";
import { withOpenObjects } from "./open-objects.ts";
import { type AgentOptions, type AgentResult, runTool } from "./run-tool.ts";

/** A tool in the shape that apogee-agent takes. */
export interface AgentTool<Ctx = unknown> {
  /** The capability's name. */
  name: string;
  /** What it does. */
  description: string;
  /** Converts to the capability's JSON Schema and lets any object through, so only the pipeline validates. */
  input: z.ZodType<Record<string, unknown>>;
  /** Runs it. Never rejects. */
  execute(input: unknown, use: { ctx: Ctx; toolUseId: string; signal?: AbortSignal }): Promise<AgentResult>;
}

/** A tool for each capability, for a runtime that takes zod schemas. */
export function toAgentTools<Ctx = unknown>(kit: Kit, options: AgentOptions<Ctx> = {}): AgentTool<Ctx>[] {
  return (options.capabilities ?? kit.list()).map((info) => ({
    name: info.name,
    description: descriptionOf(info),
    input: z.looseObject({}).meta(structuredClone(withOpenObjects(info.input_schema))),
    execute: (input, { ctx, toolUseId, signal }) =>
      runTool(kit, options, { name: info.name, input, ctx, id: toolUseId, signal }),
  }));
}
