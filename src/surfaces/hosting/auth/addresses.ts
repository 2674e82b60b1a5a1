import { quote } from "../../../base/text.ts";

const LOOPBACK = /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * Parses a URL that is safe for keys and tokens: https, or http on loopback. Throws a TypeError on any other.
 */
export function secureUrl(name: string, value: unknown): URL {
  const text = String(value);
  if (!URL.canParse(text)) throw unusable(name, text, "it must be an absolute URL");
  const url = new URL(text);
  if (url.username || url.password) throw unusable(name, url.host, "it must have no user name or password");
  if (url.protocol === "https:" || url.protocol === "http:" && LOOPBACK.test(url.hostname)) return url;
  throw unusable(name, text, "it must be https, except on loopback");
}

/**
 * Parses the URL of an issuer or a resource. Its metadata's URL is derived from it, so it has no query or
 * fragment.
 */
export function identifierUrl(name: string, value: unknown): URL {
  const url = secureUrl(name, value);
  if (/[?#]/.test(url.href)) throw unusable(name, url.href, "it must have no query or fragment");
  return url;
}

function unusable(name: string, value: string, reason: string): TypeError {
  return new TypeError(`Cannot use ${quote(value)} as \`${name}\`: ${reason}`);
}

/**
 * A resource's name with its scheme and host in lower case, no default port and no slash after a bare origin.
 * The path stays as written: a URL parser would resolve `/a/../b` to a resource that the issuer never meant.
 */
export function canonical(name: string): string {
  const [, origin = "", path = ""] = /^(https?:\/\/[^\s/\\?#@]+)(\/.*)?$/i.exec(name) ?? [];
  return URL.canParse(origin) ? new URL(origin).origin + (path === "/" ? "" : path) : name;
}
