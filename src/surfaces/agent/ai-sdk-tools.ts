import { descriptionOf, type Kit } from "../../contract/kit.ts";
import { advertised, type DescribedSchema } from "../../schema/standard-schema.ts";
import { withOpenObjects } from "./open-objects.ts";
import { type AgentOptions, type AgentResult, prepareAgent } from "./run-tool.ts";

/** What the AI SDK passes to a tool. */
export interface AiSdkCallOptions {
  /** The id of this tool call. */
  toolCallId: string;
  /** Aborts when the generation is aborted. */
  abortSignal?: AbortSignal;
  /** The tool's entry in `toolsContext`, which is passed to `auth` on `ai` 7. */
  context?: unknown;
  /** The generation's context, which is passed to `auth` on `ai` 6. */
  experimental_context?: unknown;
}

/** A tool in the shape that the AI SDK accepts. */
export interface AiSdkTool<Ctx = unknown> {
  /** What the tool does, for the model. */
  description: string;
  /** Holds the capability's JSON Schema. It accepts any value, because the kit validates the input. */
  inputSchema: DescribedSchema;
  /** Carries the type of `auth`'s context to `toolsContext`. It is never set at run time. */
  readonly contextSchema?: DescribedSchema<unknown, Ctx>;
  /** Calls the capability. It never rejects. */
  execute(input: unknown, options: AiSdkCallOptions): Promise<AgentResult>;
  /** What the model reads: the result's text, within its budget and without attachments' bytes. */
  toModelOutput(call: { output: AgentResult }): { type: "text" | "error-text"; value: string };
}

/**
 * Creates a tool for each capability, by name, for the `tools` of `generateText` or `streamText`. These tools
 * can ask a person for approval only through `approvalUrl`. To ask in the chat, use `toAiSdkAgent`.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { toAiSdkTools, toolsContextFor } from "@afford/chat-kit/agent";
 * import { generateText, type LanguageModel } from "ai";
 *
 * declare const kit: Kit, model: LanguageModel, token: string;
 *
 * const tools = toAiSdkTools(kit, { auth: (ctx: { token: string }) => ({ token: ctx.token }) });
 * const toolsContext = toolsContextFor(tools, { token });
 * const { text } = await generateText({ model, prompt: "List my expenses", tools, toolsContext });
 * ```
 */
export function toAiSdkTools<Ctx = unknown>(
  kit: Kit,
  options: AgentOptions<Ctx> = {},
): Record<string, AiSdkTool<Ctx>> {
  const { capabilities, run } = prepareAgent(kit, options);
  return Object.fromEntries(
    capabilities.map((info): [string, AiSdkTool<Ctx>] => [info.name, {
      description: descriptionOf(info),
      inputSchema: advertised(withOpenObjects(info.input_schema)),
      execute: (input, { toolCallId, abortSignal, experimental_context, context = experimental_context }) =>
        run({ name: info.name, input, ctx: context as Ctx, id: toolCallId, signal: abortSignal }),
      toModelOutput,
    }]),
  );
}

/** What the model reads of a tool's output. */
export function toModelOutput({ output }: { output: AgentResult }): ReturnType<AiSdkTool["toModelOutput"]> {
  return { type: output.success ? "text" : "error-text", value: output.message };
}

/**
 * Creates a `toolsContext` that gives every tool the same context. `ai` 7 passes a tool only the entry under
 * the tool's own name, and never passes `runtimeContext`.
 */
export function toolsContextFor<Name extends string, Ctx>(
  tools: Record<Name, unknown>,
  ctx: Ctx,
): Record<Name, Ctx> {
  // `Object.keys` types the names as plain strings.
  return Object.fromEntries(Object.keys(tools).map((name) => [name, ctx])) as Record<Name, Ctx>;
}
