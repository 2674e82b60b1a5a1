import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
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
