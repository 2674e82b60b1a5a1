import type { ChatKitError } from "../core/contract/error.ts";
import type { Kit } from "../core/contract/kit.ts";
import { notJson, tooLarge } from "../host/body.ts";
import { type Endpoint, isWellKnown } from "../host/endpoint.ts";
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

/** Serves MCP at `/mcp` and the HTTP API under `/api/kit`, and leaves every other request alone. */
export function kitRouter(kit: Kit, options: ExpressOptions): KitRouter {
  const { mcpPath = "/mcp" } = options;
  const apiPrefix = `${basePathOf(options)}/`;
  const mcp = createMcpEndpoint(kit, options);
  const api = createApiEndpoint(kit, options);
  let closing = false;

  function endpointOf(path: string): Endpoint | undefined {
    if (path === mcpPath || path === `${mcpPath}/`) return mcp;
    return path.startsWith(apiPrefix) ? api : undefined;
  }

  async function serve(incoming: NodeIncoming, response: NodeResponse, next: Next): Promise<void> {
    const reply = isWellKnown(incoming.path)
      ? await mcp.wellKnown(incoming)
      : await endpointOf(incoming.path)?.handle(incoming);
    if (!reply) return next();
    // A connection that is kept alive would hold a closing server open.
    if (closing) reply.headers.connection = "close";
    await send(reply, response);
  }

  const middleware: [KitRouter[0], KitRouter[1]] = [
    (request, response, next) => void serve(new NodeIncoming(request, response), response, next).catch(next),
    (error, request, response, next) => {
      const incoming = new NodeIncoming(request, response);
      const endpoint = endpointOf(incoming.path);
      const refusal = parserRefusal(error);
      if (!endpoint || !refusal) return next(error);
      // The error has carried the request past the app's own guards, so it may only be refused.
      endpoint.refuse(incoming, refusal).then((reply) => send(reply, response)).catch(next);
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
function parserRefusal(error: unknown): ChatKitError | undefined {
  const { type, limit } = Object(error);
  if (type === "entity.parse.failed") return notJson();
  if (type !== "entity.too.large") return undefined;
  return tooLarge(
    `the ${limit} bytes that the app's body parser takes: raise its limit, or mount kitRouter before it`,
  );
}
