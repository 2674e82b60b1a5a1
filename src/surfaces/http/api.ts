import type { Awaitable } from "../../base/awaitable.ts";
import { requireArguments } from "../../contract/arguments.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { CallOptions, Kit } from "../../contract/kit.ts";
import { manifestOf } from "../../contract/manifest.ts";
import { typedArguments } from "../../contract/text-arguments.ts";
import type { CallResult } from "../../contract/wire.ts";
import { printLint } from "../../contract/lint.ts";
import { acceptedTypes, prefersStream } from "../hosting/accept.ts";
import { maxBodyBytesOf, readJson } from "../hosting/body.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import {
  createEndpoint,
  type Endpoint,
  type EndpointContext,
  type ServerOptions,
  type Service,
} from "../hosting/endpoint.ts";
import { type Incoming, jsonReply, type Reply } from "../hosting/exchange.ts";
import { type FetchHandler, toFetchHandler } from "../hosting/fetch.ts";
import { PRECONDITION_FAILED } from "../hosting/status.ts";
import { prepareCall } from "./call.ts";
import { wantsWrap } from "./call-handler.ts";
import { checkDocs, docsReply, isDocsPath } from "./docs-page.ts";
import { download } from "./download.ts";
import { FRAMES, streamCall } from "./event-stream.ts";
import { isUpload, readMultipart } from "./multipart.ts";
import { openApiOf } from "./openapi.ts";
import { queryArguments } from "./query.ts";
import { createRouter } from "./router.ts";
import { etagOf } from "./versions.ts";

/** How a kit is served as an HTTP API. */
export interface HttpOptions extends ServerOptions {
  /** The path that everything is under. The default is `/api/kit`. */
  basePath?: string;
  /** Whether a request is from your own edge, which may read the whole manifest without signing in. */
  isEdge?(request: Request): Awaitable<boolean>;
  /** The title of the OpenAPI document. */
  name?: string;
  /** The version in the OpenAPI document. */
  version?: string;
  /** Whether to serve a reference page for the OpenAPI document at `{base}/docs`. */
  docs?: boolean;
}

/**
 * Creates a fetch handler that serves a kit as an HTTP API: `{base}/{capability}`, the declared routes,
 * `{base}/manifest` and `{base}/openapi.json`.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { createHttpFetchHandler } from "@afford/chat-kit/http";
 * declare const kit: Kit;
 *
 * // POST http://127.0.0.1:3000/api/kit/invoice_pay
 * Deno.serve({ hostname: "127.0.0.1", port: 3000 }, createHttpFetchHandler(kit));
 * ```
 */
export function createHttpFetchHandler(kit: Kit, options: HttpOptions = {}): FetchHandler {
  printLint(kit, options, false);
  const prefix = `${basePathOf(options)}/`;
  return toFetchHandler(createApiEndpoint(kit, options), (path) => path.startsWith(prefix));
}

/** Creates the HTTP API's endpoint, which the fetch handler and the Express router share. */
export function createApiEndpoint(kit: Kit, options: HttpOptions): Endpoint {
  return createEndpoint(kit, options, (context) => createApi(kit, options, context));
}

/** The base path, with a slash before it and none after. */
export function basePathOf({ basePath = "/api/kit" }: HttpOptions): string {
  return `/${basePath}`.replace(/^\/+/, "/").replace(/\/$/, "");
}

/** HEAD is served as GET, and the endpoint drops the body. */
function methodOf({ method }: Incoming): string {
  return method === "HEAD" ? "GET" : method;
}

function successReply(body: unknown, etag: string | undefined): Reply {
  const reply = jsonReply(200, body);
  if (etag) reply.headers.etag = etag;
  return reply;
}

function createApi(
  kit: Kit,
  options: HttpOptions,
  { authenticate, track, callOptions }: EndpointContext,
): Service {
  const base = basePathOf(options);
  const route = createRouter(kit);
  const maxBytes = maxBodyBytesOf(kit);
  checkSpelling("serve over HTTP", options, ["docs"]);
  checkDocs(kit, options.docs);

  async function kitVisibleToCaller(incoming: Incoming): Promise<Kit> {
    const capabilities = await kit.listFor(await authenticate(incoming));
    return { ...kit, list: () => capabilities };
  }

  async function manifest(incoming: Incoming): Promise<unknown> {
    const asksAll = new URLSearchParams(incoming.query).get("all") === "1";
    const seesAll = asksAll && await options.isEdge?.(incoming.request()) === true;
    return manifestOf(seesAll ? kit : await kitVisibleToCaller(incoming));
  }

  async function openApi(incoming: Incoming): Promise<unknown> {
    const { name: title = "chat-kit", version = "0.0.0" } = options;
    // The request's own path has any prefix that the server is mounted under.
    const baseUrl = new URL(".", incoming.request().url).pathname.replace(/(?<=.)\/$/, "");
    return openApiOf(await kitVisibleToCaller(incoming), { title, version, baseUrl });
  }

  async function serveCall(incoming: Incoming, path: string): Promise<Reply> {
    const auth = await authenticate(incoming);
    const { name, params } = route(methodOf(incoming), path);
    const info = kit.get(name);
    let args = methodOf(incoming) === "GET"
      ? undefined
      : await (isUpload(incoming, info)
        ? readMultipart(incoming, info, maxBytes)
        : readJson(incoming, maxBytes));
    if (params || incoming.query) {
      const asText = { ...queryArguments(incoming.query, info?.input_schema), ...params };
      args = { ...requireArguments(args), ...typedArguments(asText, info) };
    }

    const call = prepareCall(kit, { capability: name, args, auth, ifMatch: incoming.header("if-match") });
    const wraps = wantsWrap({ get: (header) => incoming.header(header) });
    const bodyOf = (envelope: CallResult): unknown =>
      wraps ? { envelope, text: kit.describe(name, envelope) } : envelope;
    const run = (onProgress?: CallOptions["onProgress"]): Promise<CallResult> =>
      call.run(callOptions(incoming, { surface: "http", onProgress }));

    const accepted = acceptedTypes(incoming);
    const streamed = incoming.method !== "HEAD" &&
      accepted.find((type) => FRAMES.has(type) && prefersStream(incoming, type));
    try {
      if (streamed) return await streamCall(streamed, (onProgress) => track(run(onProgress).then(bodyOf)));
      const result = await run();
      return download(result, accepted) ?? successReply(bodyOf(result), etagOf(result));
    } catch (error) {
      if (call.failedPrecondition(error)) return jsonReply(PRECONDITION_FAILED, error.toJSON());
      throw error;
    }
  }

  const documents = new Map([["/manifest", manifest], ["/openapi.json", openApi]]);
  return {
    serve(incoming): Promise<Reply> {
      if (!incoming.path.startsWith(`${base}/`)) {
        throw new ChatKitError("NOT_FOUND", `The API is under ${base}/`);
      }
      const path = incoming.path.slice(base.length);
      if (options.docs && methodOf(incoming) === "GET" && isDocsPath(path)) return docsReply();
      const document = methodOf(incoming) === "GET" && documents.get(path);
      return document ? document(incoming).then((body) => jsonReply(200, body)) : serveCall(incoming, path);
    },
    refusal: (error) => error.toJSON(),
  };
}
