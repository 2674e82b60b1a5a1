import { descriptionOf, type Kit } from "../core/contract/kit.ts";
import { advertised, type DescribedSchema } from "../schema/standard-schema.ts";
import { withOpenObjects } from "./open-objects.ts";
import { type AgentOptions, type AgentResult, runTool } from "./run-tool.ts";

/** What the AI SDK passes to a tool. */
export interface AiSdkCallOptions {
  /** The id of this use of the tool. */
  toolCallId: string;
  /** Aborts when the generation does. */
  abortSignal?: AbortSignal;
  /** The tool's entry in `toolsContext`, which `auth` is given on `ai` 7. */
  context?: unknown;
  /** The generation's context, which `auth` is given on `ai` 6. */
  experimental_context?: unknown;
}

/** A tool in the shape that the AI SDK takes. */
export interface AiSdkTool<Ctx = unknown> {
  /** What it does. */
  description: string;
  /** Gives the capability's JSON Schema and lets anything through, so only the pipeline validates. */
  inputSchema: DescribedSchema;
  /** Carries the type of `auth`'s context to `toolsContext`. It has no value. */
  readonly contextSchema?: DescribedSchema<unknown, Ctx>;
  /** Runs it. Never rejects. */
  execute(input: unknown, options: AiSdkCallOptions): Promise<AgentResult>;
  /** What the model reads: the result's text, within its budget and without attachments' bytes. */
  toModelOutput(call: { output: AgentResult }): { type: "text" | "error-text"; value: string };
}

/** A tool for each capability, by name, for the `tools` of `generateText` or `streamText`. */
export function toAiSdkTools<Ctx = unknown>(
  kit: Kit,
  options: AgentOptions<Ctx> = {},
): Record<string, AiSdkTool<Ctx>> {
  return Object.fromEntries(
    (options.capabilities ?? kit.list()).map((info): [string, AiSdkTool<Ctx>] => [info.name, {
      description: descriptionOf(info),
      inputSchema: advertised(withOpenObjects(info.input_schema)),
      execute: (input, { toolCallId, abortSignal, experimental_context, context = experimental_context }) =>
        runTool(kit, options, {
          name: info.name,
          input,
          ctx: context as Ctx,
          id: toolCallId,
          signal: abortSignal,
        }),
      toModelOutput,
    }]),
  );
}

/** What the model reads of a tool's output. */
export function toModelOutput({ output }: { output: AgentResult }): ReturnType<AiSdkTool["toModelOutput"]> {
  return { type: output.success ? "text" : "error-text", value: output.message };
}

/**
 * The `toolsContext` that gives every tool the same context. `ai` 7 passes a tool only the entry under the
 * tool's own name, and never `runtimeContext`.
 */
export function toolsContextFor<Name extends string, Ctx>(
  tools: Record<Name, unknown>,
  ctx: Ctx,
): Record<Name, Ctx> {
  // `Object.keys` forgets the names' type.
  return Object.fromEntries(Object.keys(tools).map((name) => [name, ctx])) as Record<Name, Ctx>;
}
