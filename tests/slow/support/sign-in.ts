// What surrounds the sign-in example: an upstream provider, a load balancer, and a chat app with its browser.
import { request as send, type RequestListener } from "node:http";
import {
  Client,
  type OAuthClientProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { chromium } from "playwright-core";
import { expect } from "../../support/bdd.ts";
import { INFO, serve } from "../../support/servers.ts";
import { CHROMIUM } from "./card-host.ts";

/** Chromium resolves no names, so it can't ask its maker's servers about the password form. */
export const launchBrowser = () =>
  chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });

/** An OpenID provider whose sign-in page, unlike oidc-provider's own, loads no font from the internet. */
export async function startUpstream(redirectUri: string) {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const client = { clientId: "notes", clientSecret: crypto.randomUUID() };
  const visits: string[] = [];
  const server = await serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, server.url);
    if (pathname === "/auth") visits.push(request.url!);
    if (!pathname.startsWith("/interaction/")) return provider.callback()(request, response);
    if (searchParams.has("cancel")) {
      return await provider.interactionFinished(request, response, { error: "access_denied" });
    }
    const accountId = searchParams.get("user");
    if (!accountId) {
      return response.setHeader("content-type", "text/html")
        .end(`<form><input name="user" aria-label="User"><button>Sign in upstream</button>
          <button name="cancel">Cancel upstream</button></form>`);
    }
    const grant = new provider.Grant({ accountId, clientId: client.clientId });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });
  const provider = new Provider(server.url, {
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: [crypto.randomUUID()] },
    clients: [{
      client_id: client.clientId,
      client_secret: client.clientSecret,
      redirect_uris: [redirectUri],
    }],
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, name: sub, email: `${sub}@example.com`, email_verified: sub !== "unverified" }),
    }),
  });
  const env = {
    UPSTREAM_ISSUER: server.url,
    UPSTREAM_CLIENT_ID: client.clientId,
    UPSTREAM_CLIENT_SECRET: client.clientSecret,
  };
  return { ...server, visits, env };
}

/** One public address, in front of whichever instance the test chooses. */
export async function startFront() {
  let listener: RequestListener;
  const server = await serve((request, response) => listener(request, response));
  return {
    ...server,
    use: (app: RequestListener) => void (listener = app),
    sendTo(url: string) {
      listener = (request, response) => {
        const { method, headers } = request;
        const onward = send(url + request.url, { method, headers, agent: false }, (reply) => {
          reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
        });
        request.pipe(onward.on("error", () => response.destroy()));
      };
    },
  };
}

export const clientMetadata = (name: string, redirectUrl: string) => ({
  client_name: name,
  redirect_uris: [redirectUrl],
  grant_types: ["authorization_code", "refresh_token"],
  token_endpoint_auth_method: "none",
});

/** The SDK's client, which is told the MCP URL and nothing else. It has just been asked to sign in. */
export async function startChatApp(
  mcp: string,
  redirectUrl: string,
  name: string,
  clientMetadataUrl?: string,
) {
  // deno-lint-ignore no-explicit-any
  const kept: Record<string, any> = {};
  const keep = (name: string) => (value: unknown) => void (kept[name] = value);
  const authProvider: OAuthClientProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: clientMetadata(name, redirectUrl),
    state: () => "the-state",
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: (url) => void (kept.signInUrl = url.href),
  };
  let transport: StreamableHTTPClientTransport;

  async function call(name: string, input = {}) {
    const client = new Client(INFO, { versionNegotiation: { mode: "auto" } });
    try {
      await client.connect(transport = new StreamableHTTPClientTransport(new URL(mcp), { authProvider }));
      return (await client.callTool({ name, arguments: input })).structuredContent.data;
    } finally {
      await client.close();
    }
  }

  /** Asks for tokens without the SDK, which would never send a bad request. */
  async function askForTokens(fields: Record<string, string>) {
    const body = new URLSearchParams({ client_id: kept.client.client_id, resource: mcp, ...fields });
    const response = await fetch(new URL("/auth/oauth2/token", mcp), { method: "POST", body });
    return response.ok ? "granted" : (await response.json()).error ?? response.status;
  }

  await expect(call("notes_list")).rejects.toThrow(UnauthorizedError);
  return {
    kept,
    call,
    finish: (answer: URLSearchParams) => transport.finishAuth(answer),
    redeem: (answer: URLSearchParams, verifier: string = kept.verifier) =>
      askForTokens({
        grant_type: "authorization_code",
        code: answer.get("code")!,
        code_verifier: verifier,
        redirect_uri: redirectUrl,
      }),
    refresh: (token: string, resource = mcp) =>
      askForTokens({ grant_type: "refresh_token", refresh_token: token, resource }),
    /** The SDK refreshes when its access token is refused. */
    loseAccessToken: () => void (kept.tokens = { ...kept.tokens, access_token: "expired" }),
  };
}
