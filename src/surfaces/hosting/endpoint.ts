import type { Awaitable } from "../../base/awaitable.ts";
import { ChatKitError, toChatKitError } from "../../contract/error.ts";
import type { AuthInfo, CallOptions, Kit } from "../../contract/kit.ts";
import { startMemoryWorker } from "../../contract/memory-worker.ts";
import { servedAuthFor } from "../../contract/served-auth.ts";
import { type Authenticate, authOf, type AuthProvider } from "./auth-provider.ts";
import { bearerChallenge, needsChallenge } from "./challenge.ts";
import { createDrain, type Drain, type ShutdownOptions } from "./drain.ts";
import { idempotencyKeyOf, type Incoming, jsonReply, type Reply } from "./exchange.ts";
import { createOriginGuard, type OriginOptions } from "./origins.ts";
import { type ProviderRoutes, providerRoutes } from "./provider-routes.ts";
import { statusOf } from "./status.ts";

/** The options that all of the kit's HTTP servers share. */
export interface ServerOptions extends OriginOptions, ShutdownOptions {
  /** Reads the caller's credentials. The default is a verified `req.auth`, or else the bearer `{ token }`. */
  auth?: Authenticate | AuthProvider;
  /** Set to false to stop lint warnings from being printed to stderr at start-up. */
  lint?: boolean;
}

/** What an endpoint provides to the protocol that it serves. */
export interface EndpointContext {
  authenticate(incoming: Incoming): Awaitable<AuthInfo | undefined>;
  /** The `WWW-Authenticate` value for an error that signing in could fix. Undefined if the provider fails. */
  challenge(incoming: Incoming, error: ChatKitError): Promise<string | undefined>;
  /** Makes `close` wait for a call that outlives its request. */
  track: Drain["track"];
  /** The options for a request's call: the protocol's own, and those that come from HTTP. */
  callOptions(
    incoming: Incoming,
    own: Pick<CallOptions, "surface" | "traceparent" | "onProgress">,
  ): CallOptions;
}

/** A protocol that is served over HTTP: MCP or the HTTP API. */
export interface Service {
  /** Handles a request. If it throws, the endpoint sends the refusal. */
  serve(incoming: Incoming): Promise<Reply>;
  /** The body of a refusal. */
  refusal(error: ChatKitError, incoming: Incoming): unknown;
  close?(): Promise<void>;
}

/** A service behind the checks that every protocol needs. */
export interface Endpoint {
  /** Handles a request, or sends `refusal` if the adapter has already refused the request. Never rejects. */
  handle(incoming: Incoming, refusal?: ChatKitError): Promise<Reply>;
  /** Offers a request to the auth provider. Never rejects. Undefined if the provider serves no paths. */
  routes: ProviderRoutes | undefined;
  /** Resolves once the calls that are running now have ended. */
  settled(): Promise<unknown>;
  /** Runs the due timers of a kit that keeps them in memory. Undefined for any other kit. */
  runDueTimers: (() => Promise<void>) | undefined;
  /** Refuses new requests, and waits for running calls and timers. */
  close(): Promise<void>;
}

/** Puts a service behind the Host and Origin checks, CORS, sign-in challenges and a graceful close. */
export function createEndpoint(
  kit: Kit,
  options: ServerOptions,
  createService: (context: EndpointContext) => Service,
): Endpoint {
  const provider = typeof options.auth === "function" ? { authenticate: options.auth } : options.auth;
  const origins = createOriginGuard(options);
  const routes = providerRoutes(provider);
  const drain = createDrain(options);
  const servedAuth = servedAuthFor(kit);
  const service = createService({
    authenticate: async (incoming) => servedAuth(await authOf(incoming, provider)),
    challenge,
    track: drain.track,
    callOptions: (incoming, { surface, traceparent, onProgress }) => ({
      surface,
      onProgress,
      signal: incoming.signal,
      idempotencyKey: idempotencyKeyOf(incoming),
      traceparent: traceparent ?? incoming.header("traceparent") ?? undefined,
      closing: drain.closing,
      waitUntil(work): void {
        drain.track(work);
        incoming.waitUntil?.(work);
      },
    }),
  });
  const worker = startMemoryWorker(kit);

  async function handle(incoming: Incoming, refusal?: ChatKitError): Promise<Reply> {
    let reply: Reply;
    let cors: Reply["headers"] | undefined;
    try {
      origins.check(incoming);
      if (options.cors) cors = origins.corsHeaders(incoming);
      if (refusal) throw refusal;
      if (drain.closing.aborted) {
        throw new ChatKitError("UNAVAILABLE", "The server is stopping. Try again shortly.");
      }
      const isPreflight = cors && incoming.method === "OPTIONS";
      reply = isPreflight ? { status: 204, headers: {}, body: null } : await service.serve(incoming);
    } catch (thrown) {
      reply = await refuse(incoming, toChatKitError(thrown));
    }
    if (cors) Object.assign(reply.headers, cors);
    return incoming.method === "HEAD" ? withoutBody(reply) : reply;
  }

  async function refuse(incoming: Incoming, error: ChatKitError): Promise<Reply> {
    const reply = jsonReply(statusOf(error), service.refusal(error, incoming));
    if (error.kind === "http_method") reply.headers.allow = [error.details?.allow].flat().join(", ");
    const header = needsChallenge(error) && await challenge(incoming, error);
    if (header) reply.headers["www-authenticate"] = header;
    return reply;
  }

  async function challenge(incoming: Incoming, error: ChatKitError): Promise<string | undefined> {
    try {
      return await provider?.challenge?.(incoming.request(), error) ??
        bearerChallenge(error, { granted: incoming.verified?.scopes });
    } catch (thrown) {
      toChatKitError(thrown); // logs the failure; the refusal is sent without a challenge
    }
  }

  return {
    handle: (incoming, refusal) => drain.track(handle(incoming, refusal)),
    settled: drain.settled,
    runDueTimers: worker?.catchUp,
    routes: routes &&
      ((incoming) => routes(incoming).catch((thrown) => refuse(incoming, toChatKitError(thrown)))),
    async close(): Promise<void> {
      await drain.close(worker);
      // The last call has ended, but its result needs one more turn of the event loop to reach its stream.
      await new Promise((resolve) => setTimeout(resolve));
      await service.close?.();
    },
  };
}

/** The reply to HEAD, which is never a stream. */
function withoutBody({ status, headers, body }: Reply): Reply {
  const bytes = typeof body === "string" ? new TextEncoder().encode(body) : body;
  if (bytes instanceof Uint8Array) headers["content-length"] = String(bytes.length);
  return { status, headers, body: null };
}
