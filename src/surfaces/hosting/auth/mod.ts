/**
 * Makes any HTTP server an OAuth resource server, behind your own identity provider.
 *
 * @module
 */

export { jwtAuth, type JwtAuthOptions } from "./jwt-auth.ts";
export type { AuthProvider } from "../auth-provider.ts";
