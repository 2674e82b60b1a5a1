import { quote } from "../../base/text.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { Incoming } from "./exchange.ts";

/** Which host names a server accepts, and which web pages may call it. */
export interface OriginOptions {
  /** The host names to accept besides localhost, such as `api.example.com`, `*.example.com` or `*`. */
  allowedHosts?: readonly string[];
  /** The other origins whose pages may call the server: `https://app.example.com`, a host name or `*`. */
  allowedOrigins?: readonly string[];
  /** Whether to send CORS headers to allowed origins, so that their scripts can read responses. */
  cors?: boolean;
}

/** A server's rules for Host, Origin and CORS. */
export interface OriginGuard {
  /** Refuses a Host that DNS rebinding could have sent, and an Origin that is another site's. */
  check(incoming: Incoming): void;
  /** The CORS headers for a request that `check` has passed. */
  corsHeaders(incoming: Incoming): Record<string, string>;
}

const isLoopback = matcher(["localhost", "*.localhost", "127.0.0.1", "[::1]"]);

/** Prepares the rules. Throws a TypeError if `allowedHosts` or `allowedOrigins` is not valid. */
export function createOriginGuard(options: OriginOptions): OriginGuard {
  const origins = patternsOf(options, "allowedOrigins");
  const allowsHost = matcher(patternsOf(options, "allowedHosts"));
  const allowsOrigin = matcher(origins);
  return {
    check(incoming): void {
      // Only a Request that a program built, or one over HTTP/2, has no Host. DNS rebinding can't use HTTP/2,
      // because a browser checks the server's certificate first.
      const host = incoming.header("host")?.toLowerCase();
      if (host !== undefined) {
        const name = withoutPort(host);
        if (!isLoopback(name) && !allowsHost(name) && !allowsHost(host)) {
          throw notAllowed(`host ${quote(host)}`, "allowedHosts");
        }
      }

      const origin = foreignOrigin(incoming);
      if (origin === undefined) return;
      const name = withoutPort(hostOf(origin));
      if (allowsOrigin(origin) || allowsOrigin(name)) return;
      if (isLoopback(name) && isLoopback(withoutPort(ownHost(incoming)))) return;
      throw notAllowed(`origin ${quote(origin)}`, "allowedOrigins");
    },
    corsHeaders(incoming): Record<string, string> {
      const origin = incoming.header("origin");
      if (origin === null) return { vary: "origin" };
      const headers: Record<string, string> = {
        vary: "origin",
        "access-control-allow-origin": origin,
        "access-control-expose-headers": "www-authenticate, content-disposition, etag, mcp-session-id",
      };
      // Cookies go only to an origin that is named in full.
      if (origins.includes(origin)) headers["access-control-allow-credentials"] = "true";
      if (incoming.method === "OPTIONS") {
        headers["access-control-allow-methods"] = "GET, POST, PUT, PATCH, DELETE";
        headers["access-control-allow-headers"] = incoming.header("access-control-request-headers") ?? "";
        headers["access-control-max-age"] = "600";
      }
      return headers;
    },
  };
}

/** The origin of the page that sent a request, unless that page is this server's own. */
export function foreignOrigin(incoming: Incoming): string | undefined {
  const origin = incoming.header("origin")?.toLowerCase();
  return origin === undefined || hostOf(origin) === ownHost(incoming) ? undefined : origin;
}

function patternsOf(options: OriginOptions, option: "allowedHosts" | "allowedOrigins"): string[] {
  const patterns: unknown = options[option] ?? [];
  if (!Array.isArray(patterns) || patterns.some((pattern) => typeof pattern !== "string")) {
    throw new TypeError(`Cannot serve over HTTP: ${option} must be a list of strings`);
  }
  const url = option === "allowedHosts" && patterns.find((pattern) => pattern.includes("://"));
  if (url) {
    throw new TypeError(
      `Cannot serve over HTTP: allowedHosts must list host names; drop the scheme of "${url}"`,
    );
  }
  return patterns.map((pattern) => pattern.toLowerCase().replace(/\/$/, ""));
}

function matcher(patterns: string[]): (name: string) => boolean {
  if (patterns.includes("*")) return () => true;
  const names = new Set(patterns);
  const suffixes = patterns.filter((pattern) => pattern.startsWith("*.")).map((pattern) => pattern.slice(1));
  // A URL would read `other.org#.example.com` as other.org.
  return (name) =>
    names.has(name) || suffixes.some((suffix) => name.endsWith(suffix)) && /^[\w.-]+$/.test(name);
}

function ownHost(incoming: Incoming): string {
  return incoming.header("host")?.toLowerCase() ?? new URL(incoming.request().url).host;
}

function hostOf(origin: string): string {
  return origin.split("://")[1] ?? "";
}

function withoutPort(host: string): string {
  return host.replace(/:\d*$/, "");
}

function notAllowed(what: string, option: string): ChatKitError {
  return new ChatKitError("FORBIDDEN", `The ${what} is not allowed: add it to the ${option} option`);
}
