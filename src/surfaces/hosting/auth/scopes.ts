// Microsoft Entra is asked for a scope by its full name, such as `api://app/notes.read`, and writes only
// `notes.read` in the token.
import { ChatKitError } from "../../../contract/error.ts";

/** The scopes of OpenID Connect, which belong to no API. */
const OPENID_SCOPES = ["openid", "profile", "email", "offline_access"];

/** A token's scopes, as the server understands them. */
export interface Grant {
  /** The token's scopes, and the full names of those that the issuer has shortened. */
  scopes: string[];
  /** The name by which a client must ask the issuer for a scope. */
  fullName(scope: string): string;
}

/** What a token grants. Undefined if the server lists scopes, and the token has none of them. */
export function grantOf(held: string[], accepted: readonly string[]): Grant | undefined {
  if (!accepted.length || accepted.some((scope) => held.includes(scope))) {
    return { scopes: held, fullName: (scope) => scope };
  }
  const shortened = accepted.find((scope) => held.includes(scope.slice(prefixOf(scope).length)));
  if (!shortened) return undefined;
  // A token is for one API, so its other scopes have lost the same prefix.
  const prefix = prefixOf(shortened);
  const fullName = (scope: string): string =>
    prefixOf(scope) || OPENID_SCOPES.includes(scope) ? scope : prefix + scope;
  return { scopes: [...new Set([...held, ...held.map(fullName)])], fullName };
}

/** The scopes of a refused token that a client can ask for again. A name that may be shortened is of no use. */
export function scopesToKeep(held: string[], accepted: readonly string[]): string[] {
  return accepted.some(prefixOf) ? held.filter(prefixOf) : held;
}

/** The refusal of a token that has none of the server's scopes. */
export function noAcceptedScope(accepted: readonly string[]): ChatKitError {
  return new ChatKitError("FORBIDDEN", `The token needs the scope ${accepted.join(" or ")}`, {
    kind: "insufficient_scope",
    details: { required_scopes: [...accepted] },
  });
}

/** The part of a scope up to and including its last slash. It is empty if there is no slash. */
function prefixOf(scope: string): string {
  return scope.slice(0, scope.lastIndexOf("/") + 1);
}
