import type { Awaitable } from "../../base/awaitable.ts";
import type { ChatKitError } from "../../contract/error.ts";
import type { AuthInfo } from "../../contract/kit.ts";
import type { Incoming } from "./exchange.ts";

/**
 * Reads the caller's credentials, or throws a ChatKitError. `platform` is Express's `req`, or the second
 * argument of a fetch handler.
 */
export type Authenticate = (request: Request, platform: unknown) => Awaitable<AuthInfo | undefined>;

/** Authenticates requests, and tells clients how to sign in. `jwtAuth` returns one. */
export interface AuthProvider {
  /** Reads the caller's credentials, or throws a ChatKitError. */
  authenticate: Authenticate;
  /** The `WWW-Authenticate` header for a caller who is not signed in, or who lacks a scope. */
  challenge?(request: Request, error: ChatKitError): Awaitable<string | undefined>;
  /**
   * Serves the provider's own paths, such as metadata or a token endpoint. Returns undefined for other
   * requests.
   */
  routes?(request: Request): Awaitable<Response | undefined>;
}

/** The token in an `Authorization` header. */
export function bearerToken(header: string | null): string | undefined {
  return /^Bearer +(\S+) *$/i.exec(header ?? "")?.[1];
}

/**
 * The caller's credentials. By default they are the unchecked bearer token, which `principal` must verify.
 */
export function authOf(
  incoming: Incoming,
  provider: AuthProvider | undefined,
): Awaitable<AuthInfo | undefined> {
  if (provider) return provider.authenticate(incoming.request(), incoming.platform);
  if (incoming.verified) return incoming.verified;
  const token = bearerToken(incoming.header("authorization"));
  return token ? { token } : undefined;
}
