// The SDK's own clients against a real identity provider. They are told the MCP URL and nothing else.
import type { RequestListener } from "node:http";
import { jwtAuth } from "@afford/chat-kit/auth";
import { createKitApp } from "@afford/chat-kit/express";
import * as v2 from "@modelcontextprotocol/client";
import { UnauthorizedError as UnauthorizedV1 } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { startIssuer } from "../../support/issuer.ts";
import { notes } from "../../fixtures/notes.ts";
import { get, guarded, withClock } from "../../support/auth-requests.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { ERAS } from "../../support/clients.ts";
import { INFO, serve } from "../../support/servers.ts";

const SCOPES = ["notes:read", "notes:write", "notes:finish"];

/** Serves a listener that has to know its own address. */
async function serveAt(create: (url: string) => RequestListener) {
  const server = await serve((request, response) => listener(request, response));
  const listener = create(server.url);
  return server;
}

async function startProvider() {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const keys = [await exportJWK(privateKey)];
  return serveAt((url) =>
    new Provider(url, {
      jwks: { keys },
      cookies: { keys: [crypto.randomUUID()] },
      // Registered beforehand: this provider holds a client that registers itself to its first scopes.
      clients: [{
        client_id: "host",
        redirect_uris: [`${url}/callback`],
        token_endpoint_auth_method: "none",
      }],
      ttl: { AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
      findAccount: (_, accountId) => ({
        accountId,
        claims: () => ({ sub: accountId }),
      }),
      features: {
        resourceIndicators: {
          // The audience is whatever the client asked for, so the client must have learnt the right one.
          getResourceServerInfo: (_, audience) => ({
            audience,
            scope: SCOPES.join(" "),
            accessTokenFormat: "jwt",
          }),
        },
      },
    }).callback()
  );
}

/** Signs in and consents on the provider's own pages, and returns what it sends to the redirect URL. */
async function browse(start: URL, redirectUrl: string) {
  const cookies = new Map<string, string>();
  let url = start;
  let body: URLSearchParams | undefined;
  for (let hop = 0; hop < 12; hop++) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      body,
      headers,
      redirect: "manual",
    });
    for (const cookie of response.headers.getSetCookie()) {
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    }
    const [page, location] = [
      await response.text(),
      response.headers.get("location"),
    ];
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    if (!location && !prompt) {
      throw new Error(`The provider answered ${response.status}: ${page}`);
    }
    body = prompt ? new URLSearchParams({ prompt, login: "ada", password: "any" }) : undefined;
    url = new URL(location ?? url, url);
    if (url.searchParams.has("error")) {
      throw new Error(`The provider refused: ${url.search}`);
    }
    if (url.href.startsWith(redirectUrl)) return url.searchParams;
  }
  throw new Error("The sign-in never ended");
}

/** What an MCP host keeps for the SDK, and the sign-ins that it was asked to open. */
function newHost(issuer: string, redirectUrl: string) {
  const kept: Record<string, never> = {
    client: { client_id: "host", issuer } as never,
  };
  const opened: URL[] = [];
  const keep = (name: string) => (value: unknown) => void (kept[name] = value as never);
  const authProvider: v2.OAuthClientProvider = {
    redirectUrl,
    clientMetadata: {
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: (url) => void opened.push(url),
  };
  return { authProvider, opened };
}

describe("OAuth against oidc-provider", () => {
  const { kit, writes } = notes({ scoped: true });
  let provider: Awaited<ReturnType<typeof serve>>;
  let server: typeof provider;
  beforeAll(async () => {
    provider = await startProvider();
    server = await serveAt((url) =>
      createKitApp(kit, {
        ...INFO,
        auth: jwtAuth({
          issuer: provider.url,
          resource: `${url}/mcp`,
          scopes: ["notes:read"],
        }),
      })
    );
  });
  afterAll(() => Promise.all([server.close(), provider.close()]));

  for (const era of ERAS) {
    it(`a ${era} client discovers the issuer, signs in, calls a tool and steps up`, async () => {
      const [Client, Transport, Unauthorized] = era === "v1"
        ? [ClientV1, HttpV1, UnauthorizedV1]
        : [v2.Client, v2.StreamableHTTPClientTransport, v2.UnauthorizedError];
      const [mcp, redirectUrl] = [
        new URL(`${server.url}/mcp`),
        `${provider.url}/callback`,
      ];
      const { authProvider, opened } = newHost(provider.url, redirectUrl);
      const newClient = () =>
        new Client(
          INFO,
          era === "modern" ? { versionNegotiation: { mode: "auto" } } : {},
        );
      let transport = new Transport(mcp, { authProvider });
      async function signIn() {
        const answer = await browse(opened.at(-1)!, redirectUrl);
        await transport.finishAuth(era === "v1" ? answer.get("code") : answer);
        return opened.at(-1)!.searchParams.get("scope");
      }
      writes.length = 0;

      await expect(newClient().connect(transport)).rejects.toThrow(
        Unauthorized,
      );
      expect(opened[0].searchParams.get("resource")).toBe(mcp.href);
      expect(await signIn()).toBe("notes:read");

      const client = newClient();
      await client.connect(transport = new Transport(mcp, { authProvider }));
      if (era === "modern") expect(client.getProtocolEra()).toBe("modern");
      const call = async (name: string) =>
        (await client.callTool({ name, arguments: { id: "n1" } }))
          .structuredContent;
      expect((await call("whoami")).data).toMatchObject({
        id: "ada",
        clientId: "host",
        scopes: ["notes:read"],
      });

      await expect(call("note_finish")).rejects.toThrow(Unauthorized);
      expect(writes).toEqual([]);
      expect(await signIn()).toBe(SCOPES.join(" "));
      expect((await call("note_finish")).state).toBe("done");
      expect((await call("note_get")).id).toBe("n1");
      await client.close();
      expect([opened.length, writes]).toEqual([2, ["finish"]]);

      const { access_token } = (await authProvider.tokens())!;
      expect(
        (await get(`${server.url}/api/kit/whoami`, access_token)).body.data.id,
      ).toBe("ada");
    });
  }
});

describe("an issuer that never answers", () => {
  it("is a 503 for all who were waiting, after one request to it", async () => {
    const issuer = await startIssuer();
    issuer.before = () => new Promise(() => {});
    const { status } = guarded(issuer);
    await withClock(async () => {
      expect(
        await Promise.all([status(issuer.token()), status(issuer.token())]),
      ).toEqual([503, 503]);
      expect([await status(issuer.token()), issuer.requests.length]).toEqual([
        503,
        1,
      ]);
    }).finally(issuer.close);
  });
});
