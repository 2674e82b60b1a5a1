/**
 * Serves a kit as MCP tools with cards: over stdio, from a fetch handler, or on your own `McpServer`.
 *
 * @module
 */

export { registerKit, type RegisterOptions } from "./src/surfaces/mcp/register.ts";
export { type McpStdioOptions, serveKitStdio } from "./src/surfaces/mcp/stdio.ts";
export { createMcpFetchHandler, type McpHttpOptions } from "./src/surfaces/mcp/http.ts";
export type { Fragment } from "./src/contract/fragment.ts";
export type { AuthProvider } from "./src/surfaces/hosting/auth-provider.ts";
export type { FetchHandler } from "./src/surfaces/hosting/fetch.ts";
