import { createLocalJWKSet, type JSONWebKeySet, type JWTVerifyGetKey } from "jose";
import { parseJson } from "../../../base/json.ts";
import { isObject } from "../../../base/objects.ts";
import { quote } from "../../../base/text.ts";
import { secureUrl } from "./addresses.ts";

/** Where keys come from. */
export interface KeySource {
  issuer: string;
  jwksUri?: URL;
}

/** Fetches the keys that an issuer publishes now. Throws an error that tells an operator why it could not. */
export async function fetchKeys(
  { issuer, jwksUri }: KeySource,
  signal: AbortSignal,
): Promise<JWTVerifyGetKey> {
  const url = jwksUri ?? await discoverJwksUri(issuer, signal);
  const { status, json } = await get(url, signal);
  if (!Array.isArray(json?.keys)) {
    throw new Error(`${url} responded with HTTP ${status} and no key set`);
  }
  return createLocalJWKSet(json as unknown as JSONWebKeySet);
}

async function discoverJwksUri(issuer: string, signal: AbortSignal): Promise<URL> {
  const faults: string[] = [];
  for (const url of discoveryUrls(issuer)) {
    const { status, json } = await get(url, signal);
    // RFC 8414, 3.3: a document that names another issuer must not be used.
    if (json?.issuer === issuer && json.jwks_uri) return secureUrl("jwks_uri", json.jwks_uri);
    const fault = !json
      ? `responded with HTTP ${status} and no document`
      : json.issuer === issuer
      ? "has no jwks_uri"
      : `is for the issuer ${quote(String(json.issuer))}`;
    faults.push(`${url} ${fault}`);
  }
  throw new Error(faults.join("; "));
}

/** The addresses of RFC 8414 and of OpenID Connect, in the order in which MCP clients try them. */
function discoveryUrls(issuer: string): Set<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  return new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
}

async function get(
  url: string | URL,
  signal: AbortSignal,
): Promise<{ status: number; json?: Record<string, unknown> }> {
  const headers = { accept: "application/json, application/jwk-set+json" };
  // A redirect could lead to a URL that is not https.
  const response = await fetch(url, { headers, signal, redirect: "manual" });
  const json = parseJson(await response.text());
  return { status: response.status, json: response.status === 200 && isObject(json) ? json : undefined };
}
