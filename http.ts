/**
 * Serves a kit as an HTTP API, with REST routes and OpenAPI.
 *
 * @module
 */

export { createHttpFetchHandler, type HttpOptions } from "./src/surfaces/http/api.ts";
export {
  createHttpHandler,
  type HttpAnswer,
  type HttpCall,
  wantsWrap,
} from "./src/surfaces/http/call-handler.ts";
export { type OpenApiDocument, openApiOf, type OpenApiOptions } from "./src/surfaces/http/openapi.ts";
export { STATUS_BY_CODE } from "./src/surfaces/hosting/status.ts";
export type { AuthProvider } from "./src/surfaces/hosting/auth-provider.ts";
export type { FetchHandler } from "./src/surfaces/hosting/fetch.ts";
