import { fieldsOf } from "../../base/objects.ts";
import type { ChatKitError } from "../../contract/error.ts";
import type { Kit } from "../../contract/kit.ts";
import { compressed, compressionOf, notJson, tooLarge, wrongType } from "../hosting/body.ts";
import type { Endpoint } from "../hosting/endpoint.ts";
import type { Reply } from "../hosting/exchange.ts";
import { isWellKnown } from "../hosting/provider-routes.ts";
import { basePathOf, createApiEndpoint, type HttpOptions } from "../http/api.ts";
import { createMcpEndpoint, type McpHttpOptions } from "../mcp/http.ts";
import { NodeIncoming, type NodeRequest, type NodeResponse, send } from "../hosting/node.ts";

/** How a kit is served from Express. */
export interface ExpressOptions extends McpHttpOptions, Omit<HttpOptions, "name" | "version"> {
  /** Where MCP is served. The default is `/mcp`. */
  mcpPath?: string;
}

/** Passes a request, or its error, on to the rest of the app. */
export type Next = (error?: unknown) => void;

/**
 * Two middleware functions for `app.use`. The second handles the errors of a body parser that ran earlier.
 */
export type KitRouter =
  & [
    (request: NodeRequest, response: NodeResponse, next: Next) => void,
    (error: unknown, request: NodeRequest, response: NodeResponse, next: Next) => void,
  ]
  & {
    /** Refuses new requests, and resolves once running calls have finished. */
    close(): Promise<void>;
  };

/**
 * Creates Express middleware that serves MCP at `/mcp`, the HTTP API under `/api/kit`, and the auth
 * provider's paths. It passes every other request on.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { kitRouter } from "@afford/chat-kit/express";
 * // @ts-types="@types/express"
 * import express from "express";
 * declare const kit: Kit;
 *
 * const app = express();
 * app.use(kitRouter(kit, { name: "invoices", version: "1.0.0" }));
 * app.listen(3000, "127.0.0.1");
 * ```
 */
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

  function respond(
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
      if (replying) respond(replying, request, response, next);
      else next();
    },
    (error, request, response, next) => {
      const incoming = new NodeIncoming(request, response);
      // After an error Express skips the app's own middleware, including its access checks, so never run the
      // call.
      const refusal = parserRefusal(error, compressionOf(incoming));
      const replying = refusal && endpointOf(incoming.path)?.handle(incoming, refusal);
      if (replying) respond(replying, request, response, next);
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

/** Converts an error of `express.json()` to a refusal. Express would otherwise respond with an HTML page. */
function parserRefusal(error: unknown, encoding: string | undefined): ChatKitError | undefined {
  const { type, limit, status, errno } = fieldsOf(error);
  // The parser passes zlib's error on with a status and no type. Its `code` differs between runtimes.
  const isCorrupt = status === 400 && typeof errno === "number";
  if (encoding && (isCorrupt || type === "encoding.unsupported")) return compressed(encoding);
  if (type === "entity.parse.failed") return notJson();
  if (type === "charset.unsupported" || type === "encoding.unsupported") return wrongType();
  if (type !== "entity.too.large") return undefined;
  return tooLarge(
    `the ${limit} bytes that the app's body parser accepts: raise its limit, or mount kitRouter before it`,
  );
}
