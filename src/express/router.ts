import { fieldsOf } from "../base/objects.ts";
import type { ChatKitError } from "../core/contract/error.ts";
import type { Kit } from "../core/contract/kit.ts";
import { compressed, compressionOf, notJson, tooLarge, wrongType } from "../host/body.ts";
import type { Endpoint } from "../host/endpoint.ts";
import type { Reply } from "../host/exchange.ts";
import { isWellKnown } from "../host/provider-routes.ts";
import { basePathOf, createApiEndpoint, type HttpOptions } from "../http/api.ts";
import { createMcpEndpoint, type McpHttpOptions } from "../mcp/http.ts";
import { NodeIncoming, type NodeRequest, type NodeResponse, send } from "./node.ts";

/** How a kit is served from Express. */
export interface ExpressOptions extends McpHttpOptions, Omit<HttpOptions, "name" | "version"> {
  /** Where MCP is served. The default is `/mcp`. */
  mcpPath?: string;
}

/** Passes a request, or its error, on to the rest of the app. */
export type Next = (error?: unknown) => void;

/** What `app.use` takes: a middleware, and another for requests that an earlier body parser failed on. */
export type KitRouter =
  & [
    (request: NodeRequest, response: NodeResponse, next: Next) => void,
    (error: unknown, request: NodeRequest, response: NodeResponse, next: Next) => void,
  ]
  & {
    /** Refuses new requests, and resolves once running calls have finished. */
    close(): Promise<void>;
  };

/** Serves MCP at `/mcp` and the HTTP API under `/api/kit`, and the auth provider's paths. It leaves every other request alone. */
export function kitRouter(kit: Kit, options: ExpressOptions): KitRouter {
  const mcpPath = basePathOf({ basePath: options.mcpPath ?? "/mcp" });
  const apiPrefix = `${basePathOf(options)}/`;
  const mcp = createMcpEndpoint(kit, options);
  const api = createApiEndpoint(kit, options);
  let closing = false;

  function endpointOf(path: string): Endpoint | undefined {
    if (path === mcpPath || path === `${mcpPath}/`) return mcp;
    return path.startsWith(apiPrefix) ? api : undefined;
  }

  function answer(
    replying: Promise<Reply | undefined>,
    request: NodeRequest,
    response: NodeResponse,
    next: Next,
  ): void {
    replying.then((reply) => {
      if (!reply) return next();
      // A connection that is kept alive would hold a closing server open.
      if (closing) reply.headers.connection = "close";
      return send(reply, request, response);
    }).catch(next);
  }

  const middleware: [KitRouter[0], KitRouter[1]] = [
    (request, response, next) => {
      const incoming = new NodeIncoming(request, response);
      const endpoint = isWellKnown(incoming.path) ? undefined : endpointOf(incoming.path);
      const replying = endpoint ? endpoint.handle(incoming) : mcp.routes?.(incoming);
      if (replying) answer(replying, request, response, next);
      else next();
    },
    (error, request, response, next) => {
      const incoming = new NodeIncoming(request, response);
      // The error has carried the request past the app's own guards, so it may only be refused.
      const refusal = parserRefusal(error, compressionOf(incoming));
      const replying = refusal && endpointOf(incoming.path)?.handle(incoming, refusal);
      if (replying) answer(replying, request, response, next);
      else next(error);
    },
  ];
  return Object.assign(middleware, {
    async close(): Promise<void> {
      closing = true;
      await Promise.all([mcp.close(), api.close()]);
    },
  });
}

/** The refusal that stands for an error of `express.json()`, which Express would answer in HTML. */
function parserRefusal(error: unknown, encoding: string | undefined): ChatKitError | undefined {
  const { type, limit, status, errno } = fieldsOf(error);
  // The parser passes zlib's error on with a status and no type. Its `code` differs between runtimes.
  const isCorrupt = status === 400 && typeof errno === "number";
  if (encoding && (isCorrupt || type === "encoding.unsupported")) return compressed(encoding);
  if (type === "entity.parse.failed") return notJson();
  if (type === "charset.unsupported" || type === "encoding.unsupported") return wrongType();
  if (type !== "entity.too.large") return undefined;
  return tooLarge(
    `the ${limit} bytes that the app's body parser takes: raise its limit, or mount kitRouter before it`,
  );
}
