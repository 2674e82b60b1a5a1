/**
 * A kit as MCP tools with cards: on your own server, over stdio, or as a fetch handler.
 *
 * @module
 */

export { registerKit, type RegisterOptions } from "./src/mcp/register.ts";
export { type McpStdioOptions, serveKitStdio } from "./src/mcp/stdio.ts";
export { createMcpFetchHandler, type McpHttpOptions } from "./src/mcp/http.ts";
export type { Fragment } from "./src/core/contract/fragment.ts";
export type { AuthProvider } from "./src/host/auth.ts";
export type { FetchHandler } from "./src/host/fetch.ts";
