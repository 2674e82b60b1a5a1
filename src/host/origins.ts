import { ChatKitError } from "../core/contract/error.ts";
import { quote } from "../schema/json.ts";
import type { Incoming } from "./exchange.ts";

/** Which names a host answers to, and which pages may call it. */
export interface OriginOptions {
  /** The host names that it answers to, beside localhost: `api.example.com`, `*.example.com` or `*`. */
  allowedHosts?: readonly string[];
  /** The origins whose pages may call it, beside its own: `https://app.example.com`, a host name or `*`. */
  allowedOrigins?: readonly string[];
  /** Whether to answer allowed origins with CORS headers, so that their scripts can read replies. */
  cors?: boolean;
}

const LOOPBACK = ["localhost", "*.localhost", "127.0.0.1", "[::1]"];

function matches(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => {
    const wanted = pattern.toLowerCase().replace(/\/$/, "");
    return wanted === name || wanted === "*" || wanted.startsWith("*.") && name.endsWith(wanted.slice(1));
  });
}

function withoutPort(host: string): string {
  return host.replace(/:\d*$/, "");
}

/** Refuses a Host that DNS rebinding could have sent, and an Origin that is another site's. */
export function checkOrigin(
  incoming: Incoming,
  { allowedHosts = [], allowedOrigins = [] }: OriginOptions,
): void {
  // Browsers always send a Host. A Request that a program made has none, and nothing to fear.
  const host = incoming.header("host")?.toLowerCase();
  const isLocal = host === undefined || matches(LOOPBACK, withoutPort(host));
  if (!isLocal && !matches(allowedHosts, withoutPort(host)) && !matches(allowedHosts, host)) {
    throw new ChatKitError(
      "FORBIDDEN",
      `The host ${quote(host)} is not allowed: add it to the allowedHosts option`,
    );
  }

  const origin = incoming.header("origin")?.toLowerCase();
  if (origin === undefined) return;
  const site = origin.split("://")[1] ?? "";
  const name = withoutPort(site);
  if (site === host || isLocal && matches(LOOPBACK, name)) return;
  if (matches(allowedOrigins, origin) || matches(allowedOrigins, name)) return;
  throw new ChatKitError(
    "FORBIDDEN",
    `The origin ${quote(origin)} is not allowed: add it to the allowedOrigins option`,
  );
}

/** The CORS headers for a request that `checkOrigin` has passed. */
export function corsHeaders(
  incoming: Incoming,
  { allowedOrigins = [] }: OriginOptions,
): Record<string, string> {
  const origin = incoming.header("origin");
  if (origin === null) return { vary: "origin" };
  const headers: Record<string, string> = {
    vary: "origin",
    "access-control-allow-origin": origin,
    "access-control-expose-headers": "www-authenticate, content-disposition",
  };
  // Cookies go only to an origin that is named in full.
  if (allowedOrigins.includes(origin)) headers["access-control-allow-credentials"] = "true";
  if (incoming.method === "OPTIONS") {
    headers["access-control-allow-methods"] = "GET, POST, PUT, PATCH, DELETE";
    headers["access-control-allow-headers"] = incoming.header("access-control-request-headers") ?? "";
    headers["access-control-max-age"] = "600";
  }
  return headers;
}
