// better-auth, set up as the OAuth authorization server of every tenant.
import type { DatabaseSync } from "node:sqlite";
import { cimd, type CimdOptions } from "@better-auth/cimd";
import { mcp } from "@better-auth/mcp";
import { betterAuth, type BetterAuthOptions } from "better-auth";
import { getMigrations } from "better-auth/db/migration";
import { genericOAuth, jwt } from "better-auth/plugins";
import { storedSecret } from "./database.ts";
import { SCOPES } from "./scopes.ts";
import type { Settings, Upstream } from "./settings.ts";
import { resourceOf, TENANTS } from "./tenants.ts";

export type AuthorizationServer = Awaited<ReturnType<typeof openAuthorizationServer>>;

/** Fetches the metadata document of a client whose id is a URL. */
export type FetchMetadata = CimdOptions["fetchClientMetadataResource"];

export async function openAuthorizationServer(
  database: DatabaseSync,
  { origin, secret, upstream }: Settings,
  fetchMetadata: FetchMetadata,
) {
  const resources = TENANTS.map((tenant) => resourceOf(origin, tenant));
  const options = {
    database,
    baseURL: origin,
    basePath: "/auth",
    secret: secret ?? storedSecret(database),
    telemetry: { enabled: false },
    emailAndPassword: { enabled: true, autoSignIn: false },
    // Someone upstream who has the local account's address must not become that account.
    account: { accountLinking: { enabled: false }, encryptOAuthTokens: true },
    onAPIError: { errorURL: `${origin}/sign-in/error` },
    plugins: [
      jwt(),
      mcp({
        loginPage: "/sign-in",
        consentPage: "/consent",
        scopes: Object.keys(SCOPES),
        grantTypes: ["authorization_code", "refresh_token"],
        resource: resources[0],
        resources,
        clientRegistrationDefaultResources: resources,
        allowDynamicClientRegistration: true,
        allowUnauthenticatedClientRegistration: true,
        // Desktop clients register a loopback address, and older ones don't say that they are native.
        clientRegistrationDefaultApplicationType: "infer",
        allowPublicClientPrelogin: true, // for the client's name on the first page
        // Calls that run in parallel each refresh the same token. For this many seconds they get the same answer.
        refreshTokenReuseInterval: 30,
      }),
      cimd({ fetchClientMetadataResource: fetchMetadata, metadataProfile: "mcp-2026-07-28" }),
      genericOAuth({ config: upstream ? [providerOf(upstream)] : [] }),
    ],
  } satisfies BetterAuthOptions;

  await (await getMigrations(options)).runMigrations();
  return betterAuth(options);
}

function providerOf({ issuer, clientId, clientSecret, prompt }: Upstream) {
  return {
    providerId: "upstream",
    discoveryUrl: `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
    clientId,
    clientSecret,
    scopes: ["openid", "email", "profile"],
    prompt,
    pkce: true,
    requireIdTokenVerification: true,
  };
}
