// An identity provider on loopback, as far as a resource server sees one: a discovery document and keys.
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { serve } from "./servers.ts";

/** The name that tokens are made for. Nothing is ever sent there. */
export const RESOURCE = "https://api.example.com/mcp";
export const METADATA = "https://api.example.com/.well-known/oauth-protected-resource/mcp";

export const seconds = (fromNow: number) => Math.floor(Date.now() / 1000) + fromNow;

export async function newKey(kid?: string, alg = "ES256") {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { kid, alg, privateKey, jwk: { ...await exportJWK(publicKey), kid } };
}
export type Key = Awaited<ReturnType<typeof newKey>>;

export async function startIssuer({ path = "", discovery = "/.well-known/oauth-authorization-server" } = {}) {
  const server = await serve(async (request, response) => {
    issuer.requests.push(request.url!);
    await issuer.before?.();
    if (issuer.outage) {
      return void response.writeHead(issuer.outage.status, issuer.outage.headers).end("<html>");
    }
    const body = request.url === discovery
      ? { issuer: issuer.url, jwks_uri: issuer.jwksUri, ...issuer.document }
      : request.url === "/keys" && { keys: issuer.keys.map(({ jwk }) => jwk) };
    response.writeHead(body ? 200 : 404).end(JSON.stringify(body));
  });
  const issuer = {
    url: server.url + path,
    jwksUri: `${server.url}/keys`,
    keys: [await newKey("first")],
    /** Overrides of the discovery document. */
    document: {} as Record<string, unknown>,
    /** What it answers to everything, when set. */
    outage: undefined as { status: number; headers?: Record<string, string> } | undefined,
    /** Holds each answer back. */
    before: undefined as (() => unknown) | undefined,
    requests: [] as string[],
    /** A good token, but for the claims that are given. */
    token(
      claims: Record<string, unknown> = {},
      { alg, kid, privateKey }: Key = issuer.keys[0],
    ): Promise<string> {
      return new SignJWT({ iss: issuer.url, aud: RESOURCE, sub: "ada", exp: seconds(86400), ...claims })
        .setProtectedHeader({ alg, kid }).sign(privateKey);
    },
    close: server.close,
  };
  return issuer;
}
export type Issuer = Awaited<ReturnType<typeof startIssuer>>;
