import { timerDelay } from "../../base/timers.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { ExecuteContext } from "../../core/declare/contexts.ts";
import type { Inputs } from "./arguments.ts";
import type { Operation } from "./document.ts";
import { idempotencyKeyFor } from "./idempotency-key.ts";
import { withNextPage } from "./next-page.ts";
import type { OpenApiSourceOptions } from "./options.ts";
import { requestFor } from "./request.ts";
import { type ApiResult, bytesOf, refusalOf, resultOf } from "./response.ts";

const DEFAULT_TIMEOUT_MS = 30_000;

/** The options, once `baseUrl` has been checked and has lost its final slash. */
export type SendOptions = OpenApiSourceOptions & { baseUrl: string };

/** Sends one request to the API. It never retries, and never follows a redirect. */
export async function send(
  options: SendOptions,
  { method, path, reads }: Operation,
  inputs: Inputs,
  args: Record<string, unknown>,
  context: ExecuteContext<unknown, unknown>,
): Promise<ApiResult> {
  const { baseUrl, fetch = globalThis.fetch, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const { target, headers, body } = requestFor(path, inputs, args);
  const url = baseUrl + target;
  const own = new Headers(
    typeof options.headers === "function" ? await options.headers(context.principal) : options.headers,
  );
  headers.set("accept", "application/json, */*;q=0.8");
  if (!reads) headers.set("idempotency-key", idempotencyKeyFor(context.effectKey, inputs.keySchema));
  own.forEach((value, name) => headers.set(name, value));

  /** The API's own message may reveal its internals, so it goes only to the log. */
  function failure(what: string, cause: object, isOutage: boolean): ChatKitError {
    context.log.error(what, cause);
    const details = { error_id: context.callId };
    if (reads) return new ChatKitError(isOutage ? "UNAVAILABLE" : "INTERNAL", what, { details });
    const message =
      `${what}. The change may or may not have been made. Check whether it was before you try again.`;
    return new ChatKitError("INTERNAL", message, { details: { ...details, outcome: "unknown" } });
  }

  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timerDelay(timeoutMs));
  // A write runs to its end even if its caller has left, so that a retry finds its stored result.
  const signal = reads ? AbortSignal.any([deadline.signal, context.signal]) : deadline.signal;
  let response: Response | undefined;
  let bytes: Uint8Array | undefined;
  try {
    response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
    bytes = await bytesOf(response);
  } catch (cause) {
    if (reads) context.signal.throwIfAborted();
    // Once the status of a write has come, its outcome is known.
    if (!response || reads) {
      const what = deadline.signal.aborted
        ? `The API did not respond within ${timeoutMs} ms`
        : "The connection to the API failed";
      throw failure(what, { err: cause }, true);
    }
  } finally {
    clearTimeout(timer);
  }

  const { status } = response;
  if (response.ok && bytes) {
    // The usual answer to an OPTIONS is only this header.
    const allow = method === "OPTIONS" && !bytes.length && response.headers.get("allow");
    const result = allow ? { data: { allow } } : resultOf(response, bytes);
    const read = { capability: context.capability, path, url, parameters: inputs.arguments, args };
    return reads ? withNextPage(result, response.headers.get("link"), read) : result;
  }
  if (response.ok && !reads) {
    return { data: { omitted: "The change was made, but the API's response was too large, or was cut off" } };
  }
  if (response.ok) {
    throw new ChatKitError("INTERNAL", "The API's response is larger than 5 MiB. Ask for less data.");
  }
  // These two say where the result is. The other redirects say that the request has to go elsewhere.
  if (status === 303 || status === 302 && reads) {
    return { data: { location: response.headers.get("location") } };
  }
  if (status === 304) return { data: null };
  // Signing in again can help only if the headers depend on who has signed in.
  if (status === 401 && !(typeof options.headers === "function" && options.headers.length)) {
    const what = "The API refused this server's credentials";
    context.log.error(`${what}; check \`headers\``, { status });
    throw new ChatKitError(
      "INTERNAL",
      `${what}. Nothing was done, and only the server's operator can fix this.`,
      {
        details: { status, error_id: context.callId },
      },
    );
  }
  if (status >= 400 && status < 500 && status !== 408) throw refusalOf(response, bytes, [...own.values()]);
  const said = new TextDecoder().decode(bytes?.subarray(0, 1000));
  throw failure(`The API returned ${status}`, { status, body: said }, [408, 502, 503, 504].includes(status));
}
