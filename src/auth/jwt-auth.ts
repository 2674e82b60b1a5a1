import type { Awaitable } from "../base/awaitable.ts";
import { ChatKitError } from "../core/contract/error.ts";
import { type AuthInfo, isScope } from "../core/contract/kit.ts";
import { type AuthProvider, bearerToken } from "../host/auth.ts";
import { bearerChallenge } from "../host/challenge.ts";
import { canonical, identifierUrl, secureUrl } from "./addresses.ts";
import { createKeyCache } from "./key-cache.ts";
import { metadataResponse, metadataUrl, requestToResource } from "./metadata.ts";
import { verifyToken } from "./token.ts";

/** Whose tokens a server takes, and for what. */
export interface JwtAuthOptions {
  /** The identity provider, spelt exactly as its tokens' `iss` is. */
  issuer: string;
  /**
   * The public URL that MCP clients are given, which by default must be a token's audience on every route.
   *
   * For one URL a tenant it is a function, which returns nothing where there is no such tenant. A request for
   * metadata reaches it as a request to the URL that is asked about. The caller chooses a request's host, so
   * never copy that into the answer.
   */
  resource: string | URL | ((request: Request) => Awaitable<string | URL | null | undefined>);
  /**
   * What a token's `aud` must be in place of `resource`, or a list of which it must be one. It is for an issuer
   * such as Microsoft Entra, whose `aud` is an app's id.
   */
  audience?: string | readonly string[];
  /** Where the issuer's keys are. The default is the `jwks_uri` of its discovery document. */
  jwksUri?: string | URL;
  /** The scopes that clients should ask for when they first sign in. Only a capability's own are enforced. */
  scopes?: readonly string[];
}

/**
 * The `auth` option of a server that takes JWT access tokens, as MCP's authorization spec describes. A token's
 * claims reach `principal` as `auth.extra`. Throws a TypeError on options that are not safe to use.
 */
export function jwtAuth(options: JwtAuthOptions): Required<AuthProvider> {
  const { issuer, jwksUri, scopes = [] } = options;
  identifierUrl("issuer", issuer);
  if (typeof issuer !== "string") {
    throw new TypeError("Cannot use a URL object as `issuer`: pass a string, spelt as the tokens' `iss` is");
  }
  if (!Array.isArray(scopes) || !scopes.every(isScope)) {
    throw new TypeError(`Cannot use ${JSON.stringify(scopes)} as \`scopes\`: list each OAuth scope apart`);
  }
  const audiences = audiencesOf(options.audience);
  const resourceOf = resolverOf(options.resource);
  const keys = createKeyCache({ issuer, jwksUri: jwksUri ? secureUrl("jwksUri", jwksUri) : undefined });
  const granted = new WeakMap<Request, string[] | undefined>();

  return {
    async authenticate(request): Promise<AuthInfo> {
      const resource = await resourceOf(request);
      if (!resource) throw new ChatKitError("NOT_FOUND", "Nothing is served at this address");
      const token = tokenOf(request);
      if (!token) throw new ChatKitError("UNAUTHENTICATED", "Sign in first");
      const auth = await verifyToken(token, { issuer, resource, audiences, keys });
      granted.set(request, auth.scopes);
      return auth;
    },

    async challenge(request, error): Promise<string | undefined> {
      const resource = await resourceOf(request);
      if (!resource) return undefined;
      return bearerChallenge(error, {
        granted: granted.get(request),
        signInScopes: scopes,
        hasToken: !!tokenOf(request),
        resourceMetadata: metadataUrl(resource).href,
      });
    },

    async routes(request): Promise<Response | undefined> {
      const asked = requestToResource(request);
      const resource = asked && await resourceOf(asked);
      // Any other address may be that of another kit in the same app.
      if (!resource || metadataUrl(resource).pathname !== new URL(request.url).pathname) return undefined;
      return metadataResponse(request.method, { resource, issuer, scopes });
    },
  };
}

function audiencesOf(option: JwtAuthOptions["audience"]): string[] | undefined {
  if (option === undefined) return undefined;
  const names = [option].flat();
  if (names.length === 0 || !names.every((name) => typeof name === "string" && name.trim())) {
    throw new TypeError(
      `Cannot use ${JSON.stringify(option)} as \`audience\`: pass the tokens' \`aud\`, or a list of them`,
    );
  }
  return names.map(canonical);
}

function tokenOf(request: Request): string | undefined {
  return bearerToken(request.headers.get("authorization"));
}

/** Finds a request's resource, in canonical form. A fixed one is checked now, at start-up. */
function resolverOf(option: JwtAuthOptions["resource"]): (request: Request) => Awaitable<string | undefined> {
  const nameOf = (value: string | URL): string => canonical(identifierUrl("resource", value).href);
  if (typeof option !== "function") {
    const fixed = nameOf(option);
    return () => fixed;
  }
  return async (request) => {
    const value = await option(request);
    return value ? nameOf(value) : undefined;
  };
}
