// The page has its own few lines for the HTTP API, since a remote kit would add a twelfth to its size.
import { NO_ANSWER, type Refusal, thrownAs } from "../../../app/outcome.ts";
import { isErrorBody } from "../../../core/contract/error.ts";

const TIMEOUT_MS = 30_000;

/** The refusals of a proxy in front of the kit, which come with no error body. */
const CODES: Record<number, string | undefined> = { 401: "UNAUTHENTICATED", 429: "RATE_LIMITED" };

/** Asks the kit's HTTP API for JSON. With `args` it is a call. */
export type Api = (path: string, args?: object, signal?: AbortSignal) => Promise<unknown>;

/** The API at a base address. Without a token, the browser's cookies sign in. */
export function apiAt(baseUrl: string, token: string | undefined): Api {
  return async (path, args, signal) => {
    const response = await fetch(`${baseUrl.replace(/\/+$/, "")}/${encodeURIComponent(path)}`, {
      method: args ? "POST" : "GET",
      headers: {
        ...args && { "content-type": "application/json" },
        ...token && { authorization: `Bearer ${token}` },
      },
      body: args && JSON.stringify(args),
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...signal ? [signal] : []]),
      // A redirect is a proxy's way to ask for a sign-in, and following it would repeat a write elsewhere.
      redirect: "manual",
    });
    const body = await response.json().catch(() => undefined);
    if (isErrorBody(body)) throw thrownAs(body.error);
    if (response.ok && body) return body;
    throw thrownAs(refusalFor(response));
  };
}

function refusalFor({ ok, status, type }: Response): Refusal {
  if (ok || status >= 500) return NO_ANSWER;
  const code = type === "opaqueredirect" ? "UNAUTHENTICATED" : CODES[status] ?? "FORBIDDEN";
  return { code, kind: "proxy", message: "" };
}
