import { timerDelay } from "../base/timers.ts";
import { ChatKitError } from "../core/contract/error.ts";
import type { ExecuteContext } from "../core/declare/contexts.ts";
import type { Operation } from "./document.ts";
import type { OpenApiSourceOptions } from "./options.ts";
import type { ApiRequest } from "./request.ts";
import { type Answer, answerOf, bytesOf, refusalOf } from "./response.ts";

const DEFAULT_TIMEOUT_MS = 30_000;

/** Sends one request to the API. It never retries, and never follows a redirect. */
export async function send(
  options: OpenApiSourceOptions & { baseUrl: string },
  { method, reads }: Pick<Operation, "method" | "reads">,
  { target, headers, body }: ApiRequest,
  context: ExecuteContext<unknown, unknown>,
): Promise<Answer> {
  const { baseUrl, fetch = globalThis.fetch, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const own = new Headers(
    typeof options.headers === "function" ? await options.headers(context.principal) : options.headers,
  );
  headers.set("accept", "application/json, */*;q=0.8");
  if (!reads) headers.set("idempotency-key", context.effectKey);
  own.forEach((value, name) => headers.set(name, value));

  /** The API's own words may hold its internals, so they go only to the log. */
  function failure(what: string, cause: object, isOutage: boolean): ChatKitError {
    context.log.error(what, cause);
    const details = { error_id: context.callId };
    if (reads) return new ChatKitError(isOutage ? "UNAVAILABLE" : "INTERNAL", what, { details });
    const message = `${what}. The change may or may not have been made: look before you repeat it.`;
    return new ChatKitError("INTERNAL", message, { details: { ...details, outcome: "unknown" } });
  }

  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timerDelay(timeoutMs));
  // A write is seen to its end even if its caller has left, so that a retry finds its answer.
  const signal = reads ? AbortSignal.any([deadline.signal, context.signal]) : deadline.signal;
  let response: Response | undefined;
  let bytes: Uint8Array | undefined;
  try {
    response = await fetch(baseUrl + target, { method, headers, body, signal, redirect: "manual" });
    bytes = await bytesOf(response);
  } catch (cause) {
    if (reads) context.signal.throwIfAborted();
    // Once the status of a write has come, its outcome is known.
    if (!response || reads) {
      const what = deadline.signal.aborted
        ? `The API did not answer within ${timeoutMs} ms`
        : "The connection to the API failed";
      throw failure(what, { err: cause }, true);
    }
  } finally {
    clearTimeout(timer);
  }

  const { status } = response;
  if (response.ok && bytes) return answerOf(response, bytes);
  if (response.ok && !reads) {
    return { data: { omitted: "The change was made, but its answer was too large, or was cut off" } };
  }
  if (response.ok) throw new ChatKitError("INTERNAL", "The API's answer is larger than 5 MiB. Ask for less.");
  // These two say where the answer is. The other redirects say that the request has to go elsewhere.
  if (status === 303 || status === 302 && reads) {
    return { data: { location: response.headers.get("location") } };
  }
  if (status === 304) return { data: null };
  if (status >= 400 && status < 500 && status !== 408) throw refusalOf(response, bytes, [...own.values()]);
  const said = new TextDecoder().decode(bytes?.subarray(0, 1000));
  throw failure(`The API answered ${status}`, { status, body: said }, [408, 502, 503, 504].includes(status));
}
