// The paths that an auth provider serves by itself, such as an authorization server's.
import { mediaType } from "../../base/media-types.ts";
import { fieldsOf } from "../../base/objects.ts";
import type { AuthProvider } from "./auth-provider.ts";
import { MAX_BODY_BYTES, readBody } from "./body.ts";
import { type Incoming, type Reply, replyOf } from "./exchange.ts";

/** Returns the provider's reply, or undefined if the provider does not handle the request. */
export type ProviderRoutes = (incoming: Incoming) => Promise<Reply | undefined>;

/** Whether a request is for a document that a client reads before it signs in. */
export function isWellKnown(path: string): boolean {
  return path.startsWith("/.well-known/");
}

/** A provider's `routes`, for any adapter. Undefined if it has none. */
export function providerRoutes(provider: AuthProvider | undefined): ProviderRoutes | undefined {
  if (!provider?.routes) return undefined;
  return async (incoming) => {
    let request: Request;
    try {
      request = withBody(incoming);
    } catch {
      return undefined; // it can't be expressed as a Request, so the provider can't serve it
    }
    const response = await provider.routes!(request);
    return response && await replyOf(response);
  };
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
  const body = await readBody(incoming, MAX_BODY_BYTES);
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
