/**
 * Turns a kit into tools for an agent that runs in your own process, without MCP.
 *
 * @module
 */

export { type AgentTool, toAgentTools } from "./agent-tools.ts";
export { type AiSdkAgent, type AiSdkAgentOptions, toAiSdkAgent } from "./ai-sdk-agent.ts";
export { type AiSdkCallOptions, type AiSdkTool, toAiSdkTools, toolsContextFor } from "./ai-sdk-tools.ts";
export type { AgentOptions, AgentResult } from "./run-tool.ts";
