import { fieldsOf } from "../../base/objects.ts";
import { ChatKitError } from "../../contract/error.ts";
import { CARD_TYPE, type Fragment } from "../../contract/fragment.ts";
import { type AuthInfo, type CapabilityInfo, descriptionOf, type Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import { infoForModel, kitForModel } from "../../contract/model/model-kit.ts";
import {
  failureResult,
  successResult,
  type ToolResult,
  withCardSchemas,
} from "../../contract/tool-result.ts";
import { advertised } from "../../schema/standard-schema.ts";
import { type AiSdkCallOptions, type AiSdkTool, toModelOutput } from "./ai-sdk-tools.ts";
import { type AiSdkMessage, approvalOf } from "./approval-messages.ts";
import { askKit, callWithApproval } from "./approved-call.ts";
import { withOpenObjects } from "./open-objects.ts";
import { type AgentResult, resultOf } from "./run-tool.ts";

/** The options of `toAiSdkAgent`. */
export interface AiSdkAgentOptions {
  /** The person whom the agent works for. */
  auth: AuthInfo | undefined;
  /** The capabilities to offer. The default is all that this caller may see. */
  capabilities?: readonly CapabilityInfo[];
  /** The card that draws results in the AI SDK's MCP Apps renderer, such as `defaultCard()`. */
  card?: Fragment;
}

/** What `generateText` and `streamText` need in order to use a kit. Spread it into their options. */
export interface AiSdkAgent {
  /** A tool for each capability, by name. */
  tools: Record<
    string,
    Pick<AiSdkTool, "description" | "inputSchema" | "toModelOutput"> & {
      metadata?: { app: { resourceUri: string; mimeType: string } };
      execute(
        input: unknown,
        options: AiSdkCallOptions & { messages?: readonly AiSdkMessage[] },
      ): Promise<AgentResult>;
    }
  >;
  /** For each tool that has `confirm`, a function that decides whether the person must be asked. */
  toolApproval: Record<
    string,
    (
      input: unknown,
      options: { toolCallId: string; messages: readonly AiSdkMessage[] },
    ) => Promise<{ type: "user-approval"; reason: string } | undefined>
  >;
}

/**
 * Creates one caller's tools for the AI SDK. A write that has `confirm` runs only after the person has approved
 * the kit's question. Rejects if the caller is not signed in.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { toAiSdkAgent } from "@afford/chat-kit/agent";
 * import { type LanguageModel, type ModelMessage, streamText } from "ai";
 *
 * declare const kit: Kit, model: LanguageModel, messages: ModelMessage[], token: string;
 *
 * const { tools, toolApproval } = await toAiSdkAgent(kit, { auth: { token } });
 * const result = streamText({ model, messages, tools, toolApproval });
 * ```
 */
export async function toAiSdkAgent(kit: Kit, options: AiSdkAgentOptions): Promise<AiSdkAgent> {
  const { auth, capabilities = await kit.listFor(auth) } = options;
  startMemoryWorker(kit);
  const agent: AiSdkAgent = { tools: {}, toolApproval: {} };
  for (const info of capabilities) {
    const { name } = info;
    agent.tools[name] = toolFor(kit, infoForModel(info, {}), options);
    if (!info.confirms) continue;
    agent.toolApproval[name] = async (input, { toolCallId, messages }) => {
      // The AI SDK calls this again after the person has approved, and they must not be asked twice.
      const reason = !approvalOf(toolCallId, messages) && await askKit(kit, { name, input, auth });
      return reason ? { type: "user-approval", reason } : undefined;
    };
  }
  return agent;
}

function toolFor(
  kit: Kit,
  info: CapabilityInfo,
  { auth, card }: AiSdkAgentOptions,
): AiSdkAgent["tools"][string] {
  const { name } = info;
  const forModel = kitForModel(kit, {});
  const resourceUri = card && (info.ui?.resource_uri ?? card.uri);
  return {
    description: descriptionOf(info),
    inputSchema: advertised(withOpenObjects(info.input_schema)),
    ...resourceUri && { metadata: { app: { resourceUri, mimeType: CARD_TYPE } } },
    async execute(input, { toolCallId: id, messages = [], abortSignal: signal }): Promise<AgentResult> {
      const approval = info.confirms ? approvalOf(id, messages) : undefined;
      const result = await resultOf(
        kit,
        { name, id },
        () => callWithApproval(forModel, { name, input, auth, signal }, approval),
      );
      if (!card) return result;
      // The renderer hands the whole output to the card, which reads it as an MCP tool's result.
      const forCard = toolResultOf(result);
      return { ...result, ...withCardSchemas(kit, forCard, { capability: name, args: fieldsOf(input) }) };
    },
    toModelOutput,
  };
}

function toolResultOf({ success, data, message }: AgentResult): ToolResult {
  if (success) return successResult(data, message);
  if (!("refused" in data)) return failureResult(ChatKitError.from(data));
  const { error: _, ...envelope } = data;
  return successResult(envelope, message);
}
