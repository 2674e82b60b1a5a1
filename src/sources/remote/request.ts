import type { Awaitable } from "../../base/awaitable.ts";
import { parseJson } from "../../base/json.ts";
import { timerDelay } from "../../base/timers.ts";
import { cancelled, ChatKitError, isErrorBody } from "../../contract/error.ts";
import type { AuthInfo } from "../../contract/kit.ts";
import { NO_TOKEN } from "../../contract/served-auth.ts";
import { outcomeUnknown } from "./outcome.ts";

/** How to reach a kit's HTTP API. */
export interface HttpClientOptions {
  /** The API's base URL, such as `https://example.com/api/kit`. */
  baseUrl: string | URL;
  /**
   * Headers for every request. A call's own token replaces an `Authorization` header here. When the kit is
   * served over HTTP, that header is never sent for a caller who has no token.
   */
  headers?: Record<string, string> | Headers | (() => Awaitable<Record<string, string> | Headers>);
  /** How many milliseconds a request may take, including its body and any progress. The default is 30,000. */
  timeoutMs?: number;
  /** The `fetch` to use. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** One request to the owner. */
export interface Outgoing {
  path: string;
  auth?: AuthInfo;
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** With a body it is a POST. */
  body?: string;
  /** Reads a 2xx's body, where that is not plain JSON. */
  read?(response: Response): Promise<unknown>;
}

const CODE_BY_STATUS = new Map([
  [400, "INVALID_INPUT"],
  [401, "UNAUTHENTICATED"],
  [402, "ENTITLEMENT"],
  [403, "FORBIDDEN"],
  [404, "NOT_FOUND"],
]);

/**
 * Sends a request once, and returns the JSON of a 2xx response. Its errors never quote a body that is not a
 * kit's.
 */
export async function request(client: HttpClientOptions, outgoing: Outgoing): Promise<unknown> {
  const { timeoutMs = 30_000 } = client;
  const { signal } = outgoing;
  if (signal?.aborted) throw cancelled();

  const controller = new AbortController();
  // The request races with this promise, since a custom `fetch` may ignore its signal.
  const ended = new Promise<never>((_, reject) => {
    controller.signal.addEventListener("abort", () => reject(controller.signal.reason));
  });
  const cancel = (): void => controller.abort(outcomeUnknown("Remote kit call was cancelled"));
  const expire = (): void =>
    controller.abort(outcomeUnknown(`Remote kit call timed out after ${timeoutMs}ms`));
  const timer = setTimeout(expire, timerDelay(timeoutMs));
  signal?.addEventListener("abort", cancel);
  try {
    return await Promise.race([ended, exchange(client, outgoing, controller.signal)]);
  } catch (error) {
    throw ChatKitError.is(error)
      ? error
      : outcomeUnknown("Remote kit could not be reached, or closed the connection", error);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  }
}

async function exchange(
  client: HttpClientOptions,
  outgoing: Outgoing,
  signal: AbortSignal,
): Promise<unknown> {
  const { path, auth, body, read } = outgoing;
  const headers = new Headers(typeof client.headers === "function" ? await client.headers() : client.headers);
  for (const [name, value] of Object.entries(outgoing.headers ?? {})) headers.set(name, value);
  if (auth?.token === NO_TOKEN) headers.delete("authorization");
  if (auth?.token) {
    if (!/^[!-~]+$/.test(auth.token)) {
      throw new ChatKitError("UNAUTHENTICATED", "The token has characters that a header can't carry");
    }
    headers.set("authorization", `Bearer ${auth.token}`);
  }

  // Called unbound, since browsers and Workers refuse any other `this`.
  const send = client.fetch ?? fetch;
  const url = `${String(client.baseUrl).replace(/(?<!\/)\/+$/, "")}/${path}`;
  const method = body === undefined ? "GET" : "POST";
  const response = await send(url, { method, headers, body, signal, redirect: "manual" });

  const { ok, status } = response;
  const json = ok && read ? await read(response) : parseJson(await response.text());
  if (isErrorBody(json)) throw ChatKitError.from(json);
  if (ok) return json;
  const message = `Remote kit responded with HTTP ${status}`;
  if (status >= 500) throw outcomeUnknown(message);
  throw new ChatKitError(
    CODE_BY_STATUS.get(status) ?? "INTERNAL",
    status < 400 ? `${message}, a redirect, which is not followed` : message,
    { kind: "proxy" },
  );
}
