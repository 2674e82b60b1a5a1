/**
 * A kit as tools for an agent runtime, with no MCP between them.
 *
 * @module
 */

export { type AgentTool, toAgentTools } from "./agent-tools.ts";
export { type AiSdkAgent, type AiSdkAgentOptions, toAiSdkAgent } from "./ai-sdk-agent.ts";
export { type AiSdkCallOptions, type AiSdkTool, toAiSdkTools, toolsContextFor } from "./ai-sdk-tools.ts";
export type { AgentOptions, AgentResult } from "./run-tool.ts";
