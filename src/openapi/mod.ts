/**
 * The operations of an existing REST API as capabilities, from its OpenAPI document.
 *
 * @module
 */

export { capabilitiesFromOpenApi, type OpenApiCapabilities } from "./capabilities.ts";
export type { OpenApiOperation, OpenApiSourceOptions } from "./options.ts";
