import { ChatKitError } from "../../contract/error.ts";
import { tooLarge } from "./body.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Incoming, type Reply, splitTarget } from "./exchange.ts";
import { isWellKnown } from "./provider-routes.ts";

/** A request handler for `Deno.serve`, `Bun.serve`, Workers, Hono or Next.js. */
export interface FetchHandler {
  /**
   * Handles a request. `platform` is passed to `auth`, and `context` is a Worker's execution context. Never
   * rejects.
   */
  (request: Request, platform?: unknown, context?: unknown): Promise<Response>;
  /** Refuses new requests, and resolves once running calls have finished. */
  close(): Promise<void>;
}

/** An endpoint as a fetch handler. A path that fails `isOwnPath` is offered to the auth provider first. */
export function toFetchHandler(endpoint: Endpoint, isOwnPath: (path: string) => boolean): FetchHandler {
  async function serveOtherPath(incoming: Incoming): Promise<Reply> {
    // Clients probe these paths before they sign in, and a 401 there would mislead them.
    const missing = isWellKnown(incoming.path)
      ? new ChatKitError("NOT_FOUND", "There is no such document")
      : undefined;
    return await endpoint.routes?.(incoming) ?? endpoint.handle(incoming, missing);
  }

  function handler(request: Request, platform?: unknown, context?: unknown): Promise<Response> {
    liftIdleLimit(request, platform);
    const incoming = new FetchIncoming(request, platform, context as WorkerContext);
    const reply = isOwnPath(incoming.path) && !isWellKnown(incoming.path)
      ? endpoint.handle(incoming)
      : serveOtherPath(incoming);
    // Without this, a Worker is stopped as soon as its caller leaves, even in the middle of a write. Nothing
    // runs there between requests, so each request also runs the timers that have come due.
    (context as WorkerContext)?.waitUntil?.(
      reply.then(({ body }) => body instanceof ReadableStream && endpoint.settled()).then(
        endpoint.runDueTimers,
      ),
    );
    return reply.then(toResponse);
  }
  return Object.assign(handler, { close: endpoint.close });
}

function toResponse({ status, headers, cookies = [], body }: Reply): Response {
  const response = new Response(Array.isArray(body) ? streamOf(body) : body, { status, headers });
  for (const cookie of cookies) response.headers.append("set-cookie", cookie);
  return response;
}

function streamOf(chunks: Uint8Array[]): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller): void {
      for (const chunk of chunks) controller.enqueue(chunk);
      controller.close();
    },
  });
}

/** Bun cuts off a stream, or a request with no body, after ten quiet seconds: a slow call can take longer. */
function liftIdleLimit(request: Request, platform: unknown): void {
  const server = platform as
    | { requestIP?: unknown; timeout(request: Request, seconds: number): void }
    | undefined;
  if (typeof server?.requestIP === "function") server.timeout(request, 255);
}

type WorkerContext = Pick<Incoming, "waitUntil"> | undefined;

class FetchIncoming implements Incoming {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  readonly platform: unknown;
  readonly #request: Request;
  readonly #context: WorkerContext;
  #body: Promise<Uint8Array> | undefined;

  constructor(request: Request, platform: unknown, context: WorkerContext) {
    const { url } = request;
    const afterOrigin = url.indexOf("/", url.indexOf("//") + 2);
    ({ path: this.path, query: this.query } = splitTarget(url.slice(afterOrigin)));
    this.method = request.method;
    this.platform = platform;
    this.#request = request;
    this.#context = context;
  }

  get signal(): AbortSignal {
    return this.#request.signal;
  }

  header(name: string): string | null {
    return this.#request.headers.get(name);
  }

  request(): Request {
    return this.#request;
  }

  waitUntil(work: Promise<unknown>): void {
    this.#context?.waitUntil?.(work);
  }

  /** The bytes are kept, because the auth provider may read the body first. */
  body(maxBytes: number): Promise<Uint8Array> {
    return this.#body ??= this.#read(maxBytes);
  }

  #read(maxBytes: number): Promise<Uint8Array> {
    if (this.#request.bodyUsed) {
      throw new ChatKitError(
        "INTERNAL",
        "The body has been read already: let middleware read request.clone()",
      );
    }
    // A declared length has been checked, and every server reads that faster than it does a stream.
    if (this.header("content-length") !== null) return bytesOf(this.#request);
    let size = 0;
    const counted = new TransformStream<Uint8Array>({
      transform(chunk, controller): void {
        if ((size += chunk.length) > maxBytes) throw tooLarge(maxBytes);
        controller.enqueue(chunk);
      },
    });
    return bytesOf(new Response(this.#request.body?.pipeThrough(counted, { preventCancel: true })))
      // Runtimes differ in what they make of a stream's error.
      .catch((error) => Promise.reject(size > maxBytes ? tooLarge(maxBytes) : error));
  }
}

async function bytesOf(message: Request | Response): Promise<Uint8Array> {
  return new Uint8Array(await message.arrayBuffer());
}
