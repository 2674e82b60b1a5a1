import type { Awaitable } from "../base/awaitable.ts";
import type { ChatKitError } from "../core/contract/error.ts";
import type { AuthInfo } from "../core/contract/kit.ts";
import type { Incoming } from "./exchange.ts";

/**
 * Reads the caller's credentials, or throws a ChatKitError. `platform` is what came beside the request:
 * Express's `req`, or a fetch handler's second argument.
 */
export type Authenticate = (request: Request, platform: unknown) => Awaitable<AuthInfo | undefined>;

/** A whole way of signing in, as `jwtAuth` returns. */
export interface AuthProvider {
  /** Reads the caller's credentials, or throws a ChatKitError. */
  authenticate: Authenticate;
  /** The `WWW-Authenticate` header for a caller who is not signed in, or is short of a scope. */
  challenge?(request: Request, error: ChatKitError): Awaitable<string | undefined>;
  /** Answers a request for a path of its own, such as for metadata or a token. Undefined leaves it to others. */
  routes?(request: Request): Awaitable<Response | undefined>;
}

/** The token in an `Authorization` header. */
export function bearerToken(header: string | null): string | undefined {
  return /^Bearer +(\S+) *$/i.exec(header ?? "")?.[1];
}

/** The caller's credentials. If nothing has checked them, they are the bearer token: `principal` judges it. */
export function authOf(
  incoming: Incoming,
  provider: AuthProvider | undefined,
): Awaitable<AuthInfo | undefined> {
  if (provider) return provider.authenticate(incoming.request(), incoming.platform);
  if (incoming.verified) return incoming.verified;
  const token = bearerToken(incoming.header("authorization"));
  return token ? { token } : undefined;
}
