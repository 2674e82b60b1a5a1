import { type ExpressOptions, kitRouter } from "@afford/chat-kit/express";
import express from "express";
import { INFO, serve, serveFetch } from "./servers.ts";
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
