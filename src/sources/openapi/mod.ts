/**
 * Turns the operations of an existing REST API into capabilities, using its OpenAPI document.
 *
 * @module
 */

export { capabilitiesFromOpenApi, type OpenApiCapabilities } from "./capabilities.ts";
export type { OpenApiOperation, OpenApiSourceOptions } from "./options.ts";
