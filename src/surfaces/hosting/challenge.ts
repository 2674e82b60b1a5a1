import type { ChatKitError } from "../../contract/error.ts";
import { isScope } from "../../contract/kit.ts";

/** What a challenge can tell a client, beyond the error itself. */
export interface ChallengeOptions {
  /** The scopes that the caller has. Older clients ask for exactly what a challenge lists, and lose the rest. */
  granted?: readonly string[];
  /** The scopes to ask for at the first sign-in. */
  signInScopes?: readonly string[];
  /** The name by which a client must ask the issuer for a scope. The default is the scope itself. */
  fullName?(scope: string): string;
  /** Whether the caller sent a token. */
  hasToken?: boolean;
  /** The address of the resource's OAuth metadata. */
  resourceMetadata?: string;
}

/** Whether signing in, or signing in again for more scopes, could fix an error. */
export function needsChallenge({ code, kind }: ChatKitError): boolean {
  return code === "UNAUTHENTICATED" || code === "FORBIDDEN" && kind === "insufficient_scope";
}

/** The `WWW-Authenticate` value of RFC 6750 for such an error. */
export function bearerChallenge({ code, details }: ChatKitError, options: ChallengeOptions): string {
  const { granted, signInScopes, fullName = (scope) => scope, hasToken, resourceMetadata } = options;
  const { error, scopes } = code === "UNAUTHENTICATED"
    ? { error: hasToken && "invalid_token", scopes: signInScopes ?? [] }
    : {
      error: "insufficient_scope",
      scopes: [granted, details?.required_scopes].flat().filter(isScope).map(fullName),
    };
  // MCP keeps offline_access out of challenges, because the resource itself needs no refresh token.
  const scope = [...new Set(scopes)].filter((name) => isScope(name) && name !== "offline_access").join(" ");
  const parameters = Object.entries({ error, scope, resource_metadata: resourceMetadata })
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return parameters.length ? `Bearer ${parameters.join(", ")}` : "Bearer";
}
