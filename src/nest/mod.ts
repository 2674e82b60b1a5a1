/**
 * The marked routes of a NestJS app as capabilities. It imports nothing of Nest.
 *
 * @module
 */

export type { NestApp } from "./app.ts";
export { capabilitiesFromNest, type NestOptions } from "./capabilities.ts";
export { Capability, type RouteDeclaration } from "./decorator.ts";
