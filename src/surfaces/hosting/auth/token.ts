import { errors, type JWTPayload, jwtVerify, type JWTVerifyGetKey, type JWTVerifyOptions } from "jose";
import { ChatKitError } from "../../../contract/error.ts";
import type { AuthInfo } from "../../../contract/kit.ts";
import { canonical } from "./addresses.ts";
import type { KeyCache } from "./key-cache.ts";

// Never HMAC: whoever can check such a signature can also make one.
// deno-fmt-ignore
const ALGORITHMS = [
  "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA", "Ed25519",
];

/** How far the issuer's clock may be ahead, so that a token is good from the moment it is made. */
const SKEW_SECONDS = 30;

/** What a token is checked against. */
export interface Expected {
  issuer: string;
  /** In canonical form. */
  resource: string;
  /** In canonical form. The default is the resource. */
  audiences?: string[];
  keys: KeyCache;
}

/** The caller that an access token stands for. Throws UNAUTHENTICATED with the cause, or UNAVAILABLE. */
export async function verifyToken(token: string, expected: Expected): Promise<AuthInfo> {
  const { issuer, resource, audiences = [resource], keys } = expected;
  const claims = await signedClaims(token, keys).catch((error) => {
    throw ChatKitError.is(error) ? error : invalid(reasonFor(error));
  });
  if (claims.iss !== issuer) throw invalid(`its issuer is not ${issuer}`);
  if (!strings(claims.aud).some((name) => audiences.includes(canonical(name)))) {
    throw invalid(`its audience is not ${audiences.join(" or ")}`);
  }
  if (claims.exp === undefined) throw invalid("it has no expiry");
  if (claims.exp * 1000 <= Date.now()) throw invalid("it has expired");
  // Accepting a DPoP or mTLS token as a bearer token would undo what protects it from theft.
  if (claims.cnf !== undefined) throw invalid("it is bound to a key, and only bearer tokens are accepted");

  const scopes = strings(claims.scope ?? claims.scp).flatMap((list) => list.split(" ")).filter(Boolean);
  // Okta writes `cid`, and Entra's version 1 tokens have `appid`.
  const [clientId] = strings(claims.client_id ?? claims.azp ?? claims.cid ?? claims.appid);
  return { token, clientId, scopes, resource: new URL(resource), extra: claims };
}

async function signedClaims(token: string, keys: KeyCache): Promise<JWTPayload> {
  try {
    // jose asks for a key only once the header has passed, so a malformed token never causes a fetch.
    return await verifyWith(token, async (...parts) => (await keys.current())(...parts));
  } catch (error) {
    // The issuer may have a new key, perhaps with the old key's id or with no id.
    if (!isWrongKey(error)) throw error;
    return await verifyWith(token, await keys.latest());
  }
}

async function verifyWith(token: string, getKey: JWTVerifyGetKey): Promise<JWTPayload> {
  const options: JWTVerifyOptions = { algorithms: ALGORITHMS, clockTolerance: SKEW_SECONDS };
  try {
    return (await jwtVerify(token, getKey, options)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return (await jwtVerify(token, key, options)).payload;
      } catch (failure) {
        if (!isWrongKey(failure)) throw failure;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

function isWrongKey(error: unknown): boolean {
  return error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed;
}

/** The reason for a refusal. jose's own message is not used, because it may quote the token's header. */
function reasonFor(error: unknown): string {
  if (error instanceof errors.JWTExpired) return "it has expired";
  if (error instanceof errors.JWTClaimValidationFailed) {
    return error.reason === "check_failed" ? "it is not valid yet" : `its "${error.claim}" is not a time`;
  }
  if (error instanceof errors.JOSEAlgNotAllowed) return "it is not signed with an asymmetric algorithm";
  if (error instanceof errors.JWSInvalid || error instanceof errors.JWTInvalid) {
    return "it is not a signed JWT";
  }
  return "its signature matches none of the issuer's keys";
}

function invalid(reason: string): ChatKitError {
  return new ChatKitError("UNAUTHENTICATED", `The token was refused: ${reason}`, { kind: "invalid_token" });
}

/** A claim that may be one string or a list of them. */
function strings(claim: unknown): string[] {
  return [claim].flat().filter((value) => typeof value === "string");
}
