import type { Readable } from "node:stream";
import type { Kit } from "@afford/chat-kit";
import { createHttpFetchHandler, type HttpOptions } from "@afford/chat-kit/http";
import { createMcpFetchHandler, type McpHttpOptions } from "@afford/chat-kit/mcp";
import type { FastifyPluginCallback, RouteHandlerMethod } from "fastify";

export function kitPlugin(kit: Kit, options: McpHttpOptions & HttpOptions): FastifyPluginCallback {
  const mcp = createMcpFetchHandler(kit, options);
  const api = createHttpFetchHandler(kit, options);
  return (app, _options, done) => {
    // The kit reads and limits its own bodies. Routes outside this plugin keep their parsers.
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", (_request, stream, parsed) => parsed(null, stream));
    app.all("/mcp", routeTo(mcp));
    app.all("/api/kit/*", routeTo(api));
    app.all("/.well-known/oauth-protected-resource*", routeTo(mcp)); // for jwtAuth
    app.addHook("preClose", async () => void await Promise.all([mcp.close(), api.close()]));
    done();
  };
}

function routeTo(handler: (request: Request, platform: unknown) => Promise<Response>): RouteHandlerMethod {
  return async (request, reply) => {
    // Fastify's own request.signal also aborts when a body has been read.
    const disconnected = new AbortController();
    if (reply.raw.destroyed) disconnected.abort();
    reply.raw.on("close", () => reply.raw.writableFinished || disconnected.abort());

    const { method, headers, protocol, host } = request;
    const origin = URL.parse(`${protocol}://${host}`)?.origin ?? "http://localhost";
    const body = request.body as Readable | undefined;
    const { signal } = disconnected;
    // Node's Request accepts Node's headers and streams, but its types do not say so.
    const init = { method, headers, body, duplex: "half", signal } as unknown as RequestInit;
    const response = await handler(new Request(origin + request.url, init), request);
    // The rest of a body that was refused halfway would block the connection.
    if (body?.readableDidRead && !body.readableEnded) reply.header("connection", "close");
    return response;
  };
}
