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
  /** The tool's context, which `auth` is given. */
  context?: unknown;
}

/** A tool in the shape that the AI SDK takes. */
export interface AiSdkTool {
  /** What it does. */
  description: string;
  /** Gives the capability's JSON Schema and lets anything through, so only the pipeline validates. */
  inputSchema: DescribedSchema;
  /** Runs it. Never rejects. */
  execute(input: unknown, options: AiSdkCallOptions): Promise<AgentResult>;
  /** What the model reads: the result's text, within its budget and without attachments' bytes. */
  toModelOutput(call: { output: AgentResult }): { type: "text" | "error-text"; value: string };
}

/** A tool for each capability, by name, for the `tools` of `generateText` or `streamText`. */
export function toAiSdkTools<Ctx = unknown>(
  kit: Kit,
  options: AgentOptions<Ctx> = {},
): Record<string, AiSdkTool> {
  return Object.fromEntries(
    (options.capabilities ?? kit.list()).map((info): [string, AiSdkTool] => [info.name, {
      description: descriptionOf(info),
      inputSchema: advertised(withOpenObjects(info.input_schema)),
      execute: (input, { toolCallId, abortSignal, context }) =>
        runTool(kit, options, {
          name: info.name,
          input,
          ctx: context as Ctx,
          id: toolCallId,
          signal: abortSignal,
        }),
      toModelOutput: ({ output }) => ({
        type: output.success ? "text" : "error-text",
        value: output.message,
      }),
    }]),
  );
}
