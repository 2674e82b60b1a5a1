import type { Awaitable } from "../../../base/awaitable.ts";
import { ChatKitError } from "../../../contract/error.ts";
import { type AuthInfo, isScope } from "../../../contract/kit.ts";
import { type AuthProvider, bearerToken } from "../auth-provider.ts";
import { bearerChallenge } from "../challenge.ts";
import { canonical, identifierUrl, secureUrl } from "./addresses.ts";
import { createKeyCache } from "./key-cache.ts";
import { metadataResponse, metadataUrl, requestToResource } from "./metadata.ts";
import { type Grant, grantOf, noAcceptedScope, scopesToKeep } from "./scopes.ts";
import { verifyToken } from "./token.ts";

/** The options of {@linkcode jwtAuth}. */
export interface JwtAuthOptions {
  /** The identity provider, spelt exactly as its tokens' `iss` is. */
  issuer: string;
  /**
   * The public URL that MCP clients are given, which by default must be a token's audience on every route.
   *
   * If each tenant has its own URL, pass a function that returns that URL, or undefined for an unknown
   * tenant. For a metadata request, the function receives a request to the URL that the metadata describes.
   * Never copy the request's host name into the result, because the caller chooses it.
   */
  resource: string | URL | ((request: Request) => Awaitable<string | URL | null | undefined>);
  /**
   * The `aud` that a token must have, or a list of accepted values. The default is `resource`. Set it for an
   * issuer such as Microsoft Entra, whose `aud` is an app's id.
   */
  audience?: string | readonly string[];
  /** Where the issuer's keys are. The default is the `jwks_uri` of its discovery document. */
  jwksUri?: string | URL;
  /**
   * The scopes that clients should ask for when they first sign in. A token needs at least one of them, either
   * whole or as the part after its last slash, which is how Microsoft Entra issues them.
   */
  scopes?: readonly string[];
}

/**
 * Creates the `auth` option for a server that accepts JWT access tokens, as MCP's authorization spec
 * describes. `principal` receives a token's claims as `auth.extra`. Throws a TypeError on options that are
 * not safe to use.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { jwtAuth } from "@afford/chat-kit/auth";
 * import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
 * declare const kit: Kit;
 *
 * const handler = createMcpFetchHandler(kit, {
 *   name: "invoices",
 *   version: "1.0.0",
 *   allowedHosts: ["api.example.com"],
 *   auth: jwtAuth({ issuer: "https://login.example.com", resource: "https://api.example.com/mcp" }),
 * });
 * ```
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
  const grants = new WeakMap<Request, Partial<Grant>>();

  return {
    async authenticate(request): Promise<AuthInfo> {
      const resource = await resourceOf(request);
      if (!resource) throw new ChatKitError("NOT_FOUND", "Nothing is served at this address");
      const token = tokenOf(request);
      if (!token) throw new ChatKitError("UNAUTHENTICATED", "Sign in first");
      const auth = await verifyToken(token, { issuer, resource, audiences, keys });
      const held = auth.scopes ?? [];
      const grant = grantOf(held, scopes);
      grants.set(request, grant ?? { scopes: scopesToKeep(held, scopes) });
      if (!grant) throw noAcceptedScope(scopes);
      return { ...auth, scopes: grant.scopes };
    },

    async challenge(request, error): Promise<string | undefined> {
      const resource = await resourceOf(request);
      if (!resource) return undefined;
      const grant = grants.get(request);
      return bearerChallenge(error, {
        granted: grant?.scopes,
        fullName: grant?.fullName,
        signInScopes: scopes,
        hasToken: !!tokenOf(request),
        resourceMetadata: metadataUrl(resource).href,
      });
    },

    async routes(request): Promise<Response | undefined> {
      const asked = requestToResource(request);
      const resource = asked && await resourceOf(asked);
      // Any other path may belong to another kit in the same app.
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
