/**
 * Turns the marked routes of a NestJS app into capabilities. It does not import Nest.
 *
 * @module
 */

export { capabilitiesFromNest, type NestOptions } from "./capabilities.ts";
export { Capability, type RouteDeclaration } from "./decorator.ts";
