// The page has its own small client for the HTTP API, because a remote kit would make the page about 8%
// larger.
import { NO_RESPONSE, type Refusal, toError } from "../../../runtime/outcome.ts";
import { isErrorBody } from "../../../../contract/error.ts";

const TIMEOUT_MS = 30_000;

/** A request gets more time for its size, so that a file can be sent on a slow connection. */
const BYTES_PER_MS = 50;

/** The refusals of a proxy in front of the kit, which come with no error body. */
const CODES: Record<number, string | undefined> = { 401: "UNAUTHENTICATED", 429: "RATE_LIMITED" };

/** Requests JSON from the kit's HTTP API: a POST if there are `args`, and otherwise a GET. */
export type Api = (path: string, args?: object, signal?: AbortSignal) => Promise<unknown>;

/** Creates the client for a base URL. Without a token, the browser's cookies authenticate the requests. */
export function apiAt(baseUrl: string, token: string | undefined): Api {
  return async (path, args, signal) => {
    const sent = args && JSON.stringify(args);
    const timeout = AbortSignal.timeout(TIMEOUT_MS + Math.floor((sent?.length ?? 0) / BYTES_PER_MS));
    const response = await fetch(`${baseUrl.replace(/\/+$/, "")}/${encodeURIComponent(path)}`, {
      method: args ? "POST" : "GET",
      headers: {
        ...args && { "content-type": "application/json" },
        ...token && { authorization: `Bearer ${token}` },
      },
      body: sent,
      signal: AbortSignal.any([timeout, ...signal ? [signal] : []]),
      // A proxy redirects in order to ask for a sign-in. Following the redirect would send a write to another
      // URL.
      redirect: "manual",
    });
    const body = await response.json().catch(() => undefined);
    if (isErrorBody(body)) throw toError(body.error);
    if (response.ok && body) return body;
    throw toError(refusalFor(response));
  };
}

function refusalFor({ ok, status, type }: Response): Refusal {
  if (ok || status >= 500) return NO_RESPONSE;
  const code = type === "opaqueredirect" ? "UNAUTHENTICATED" : CODES[status] ?? "FORBIDDEN";
  return { code, kind: "proxy", message: "" };
}
