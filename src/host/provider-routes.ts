// The paths that an auth provider serves by itself, such as an authorization server's.
import { fieldsOf } from "../base/objects.ts";
import type { AuthProvider } from "./auth.ts";
import { MAX_BODY_BYTES, tooLarge } from "./body.ts";
import { type Incoming, mediaType, type Reply, replyOf } from "./exchange.ts";

/** Gives the provider's reply, or undefined if it leaves the request to others. */
export type ProviderRoutes = (incoming: Incoming) => Promise<Reply | undefined>;

/** What a provider does with a path that is not its own. */
type Manner = "declines" | "answers 404" | "answers anything";

/** Whether a request is for a document that a client reads before it signs in. */
export function isWellKnown(path: string): boolean {
  return path.startsWith("/.well-known/");
}

/** A provider's `routes`, for any adapter. Undefined if it has none. */
export function providerRoutes(provider: AuthProvider | undefined): ProviderRoutes | undefined {
  if (!provider?.routes) return undefined;
  let manner: Promise<Manner> | undefined;

  return async (incoming) => {
    if (isWellKnown(incoming.path)) {
      const response = await provider.routes!(withBody(incoming));
      return response && await replyOf(response);
    }
    let request: Request;
    try {
      request = withBody(incoming);
    } catch {
      return undefined; // no Request can stand for it, so it is none of the provider's
    }
    const found = await (manner ??= mannerOf(provider, request));
    if (found === "answers anything") return undefined;
    const response = await provider.routes!(request);
    if (response && !(response.status === 404 && found === "answers 404")) return await replyOf(response);
    await response?.body?.cancel();
  };
}

/**
 * The first release showed `routes` only the paths under `/.well-known/`, so a provider may answer without a look
 * at the path. It must not take over the app's pages, so it is asked once for a path that nobody serves.
 */
async function mannerOf(provider: AuthProvider, { url }: Request): Promise<Manner> {
  try {
    const response = await provider.routes!(new Request(new URL("/chat-kit-no-such-path", url)));
    await response?.body?.cancel();
    return !response ? "declines" : response.status === 404 ? "answers 404" : "answers anything";
  } catch {
    return "answers anything";
  }
}

/** The body is read only if the provider reads it, so a request that it leaves to others is still whole. */
function withBody(incoming: Incoming): Request {
  const request = incoming.request();
  const { method, url } = request;
  if (method === "GET" || method === "HEAD") return request;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      controller.enqueue(await bytesOf(incoming));
      controller.close();
    },
  }, { highWaterMark: 0 });
  const headers = new Headers(request.headers);
  // A parser that ran earlier has changed the bytes that these describe.
  if (incoming.isParsed) { for (const name of ["content-length", "content-encoding"]) headers.delete(name); }
  return new Request(url, { method, headers, body, duplex: "half" } as RequestInit);
}

async function bytesOf(incoming: Incoming): Promise<Uint8Array> {
  if (Number(incoming.header("content-length")) > MAX_BODY_BYTES) throw tooLarge();
  const body = await incoming.body();
  if (body instanceof Uint8Array) return body;
  if (typeof body === "string") return new TextEncoder().encode(body);
  const isForm = mediaType(incoming.header("content-type") ?? "") === "application/x-www-form-urlencoded";
  return new TextEncoder().encode(isForm ? formOf(body.parsed) : JSON.stringify(body.parsed));
}

/** A form as it was sent. A parser makes a list of a name that is repeated. */
function formOf(parsed: unknown): string {
  const pairs = Object.entries(fieldsOf(parsed)).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, String(value)])
  );
  return new URLSearchParams(pairs).toString();
}
