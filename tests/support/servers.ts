import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import type { Kit } from "@afford/chat-kit";
import { createKitApp, type ExpressOptions } from "@afford/chat-kit/express";

export const INFO = { name: "test", version: "1.0.0", lint: false };

/** Serves a Node listener or an Express app on a free loopback port. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cutConnections: () => server.closeAllConnections(),
    close: () =>
      new Promise<void>((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** Serves a fetch handler on this runtime's own server. */
export function serveFetch(fetch: (request: Request) => Promise<Response>) {
  const { Deno, Bun } = globalThis;
  const address = { hostname: "127.0.0.1", port: 0 };
  if (Deno) {
    const server = Deno.serve({ ...address, onListen() {} }, fetch);
    return { url: `http://127.0.0.1:${server.addr.port}`, close: () => server.shutdown() };
  }
  if (Bun) {
    const server = Bun.serve({ ...address, fetch });
    return { url: `http://127.0.0.1:${server.port}`, close: async () => void await server.stop(true) };
  }
  return serve(bridge(fetch));
}

/** Node has no server for a fetch handler. */
function bridge(fetch: (request: Request) => Promise<Response>): RequestListener {
  return async (request, response) => {
    const { method, headers, url } = request;
    const caller = new AbortController();
    response.on("close", () => caller.abort());
    const body = method === "GET" ? null : ReadableStream.from(request);
    const reply = await fetch(
      new Request(`http://127.0.0.1${url}`, { method, headers, body, duplex: "half", signal: caller.signal }),
    );
    response.writeHead(reply.status, [...reply.headers].flat());
    if (!reply.body) return void response.end();
    const stream = Readable.fromWeb(reply.body);
    stream.pipe(response.on("close", () => stream.destroy()));
  };
}

/** Serves a kit from Express: MCP at `mcp`, and HTTP under `api`. */
export async function serveKit(kit: Kit, options: Partial<ExpressOptions> = {}) {
  const server = await serve(createKitApp(kit, { ...INFO, ...options }));
  return { ...server, mcp: `${server.url}/mcp`, api: `${server.url}/api/kit` };
}

export const bearer = (token?: string): Record<string, string> =>
  token ? { authorization: `Bearer ${token}` } : {};

/** Posts JSON. A string is sent as it is. */
export function post(url: string, body?: unknown, headers: Record<string, string> = {}) {
  return fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
}
