import type { RequestListener } from "node:http";
import { Readable } from "node:stream";
import { type ExpressOptions, kitRouter } from "@afford/chat-kit/express";
import express from "express";
import { INFO, serve } from "./servers.ts";
import { createDesk, type Desk } from "../fixtures/desk.ts";
import { fetchHost } from "../fixtures/desk-fetch-host.ts";

/** The desk on a loopback port. */
export interface Mounted extends Desk {
  url: string;
  mcp: string;
  api: string;
  /** The host's own `close()`, which leaves the server listening. */
  drain(): Promise<unknown>;
  close(): Promise<void>;
}

type Options = Partial<ExpressOptions>;
export type Mount = (options?: Options) => Promise<Mounted>;

/** Mounts the router at `prefix`, after whatever `before` adds to the app and before what `after` does. */
export function onExpress({ before = (_app) => {}, after = (_app) => {}, prefix = "" } = {}): Mount {
  return async (options) => {
    const desk = createDesk();
    const router = kitRouter(desk.kit, { ...INFO, ...options });
    const app = express();
    before(app);
    app.use(prefix || "/", router);
    after(app);
    const server = await serve(app);
    return { ...desk, ...server, ...paths(server.url + prefix), drain: router.close };
  };
}

/** Mounts both fetch handlers on this runtime's own server. */
export const onFetch: Mount = async (options) => {
  const desk = createDesk();
  const { fetch, mcp, api } = fetchHost(desk.kit, options);
  const server = await serveFetch(fetch);
  return { ...desk, ...server, ...paths(server.url), drain: () => Promise.all([mcp.close(), api.close()]) };
};

export const MOUNTS: [string, Mount][] = [["Express", onExpress()], ["the fetch handlers", onFetch]];

/** Runs a test against a host of its own. */
export async function using(mounting: Promise<Mounted>, test: (host: Mounted) => Promise<void>) {
  const host = await mounting;
  await test(host).finally(host.close);
}

const paths = (base: string) => ({ mcp: `${base}/mcp`, api: `${base}/api/kit` });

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
