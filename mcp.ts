/**
 * Serves a kit as MCP tools with cards: over stdio, from a fetch handler, or on your own `McpServer`.
 *
 * @module
 */

export { registerKit, type RegisterOptions } from "./src/mcp/register.ts";
export { type McpStdioOptions, serveKitStdio } from "./src/mcp/stdio.ts";
export { createMcpFetchHandler, type McpHttpOptions } from "./src/mcp/http.ts";
export type { Fragment } from "./src/core/contract/fragment.ts";
export type { AuthProvider } from "./src/server/auth.ts";
export type { FetchHandler } from "./src/server/fetch.ts";
