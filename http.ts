/**
 * Serves a kit as an HTTP API, with REST routes and OpenAPI.
 *
 * @module
 */

export { createHttpFetchHandler, type HttpOptions } from "./src/http/api.ts";
export { createHttpHandler, type HttpAnswer, type HttpCall, wantsWrap } from "./src/http/call-handler.ts";
export { type OpenApiDocument, openApiOf, type OpenApiOptions } from "./src/http/openapi.ts";
export { STATUS_BY_CODE } from "./src/server/status.ts";
export type { AuthProvider } from "./src/server/auth.ts";
export type { FetchHandler } from "./src/server/fetch.ts";
