// @ts-types="@types/express"
import express from "express";
import type { Server } from "node:http";
import type { Kit } from "../../contract/kit.ts";
import type { NodeRequest, NodeResponse } from "../hosting/node.ts";
import { type ExpressOptions, kitRouter } from "./router.ts";

/** What `listen` returns: Node's HTTP server. */
export interface ListeningServer {
  /** Where it listens. */
  address(): { address: string; port: number } | string | null;
  /** Stops accepting connections. */
  close(closed?: (error?: Error) => void): unknown;
  /** Drops every connection. */
  closeAllConnections(): void;
  /** Listens for an event. */
  on(event: string, listener: (value: unknown) => void): unknown;
  /** Listens for an event, once. */
  once(event: string, listener: (value: unknown) => void): unknown;
}

/**
 * An Express app, with types only for starting and stopping it. To add routes, mount `kitRouter` on your own
 * app.
 */
export interface KitApp {
  /** Handles a request, so that the app can be passed to `http.createServer`. */
  (request: NodeRequest, response: NodeResponse): void;
  /** Starts a server on one address. */
  listen(port: number, host: string, listening?: (error?: Error) => void): ListeningServer;
  /** Starts a server on every address. */
  listen(port: number, listening?: (error?: Error) => void): ListeningServer;
  /** Stops listening, lets running calls finish and closes the connections. */
  close(): Promise<void>;
}

/**
 * Creates an Express app that serves a kit, with MCP at `/mcp` and the HTTP API under `/api/kit`.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { createKitApp } from "@afford/chat-kit/express";
 * declare const kit: Kit;
 *
 * createKitApp(kit, { name: "invoices", version: "1.0.0" }).listen(3000, "127.0.0.1");
 * ```
 */
export function createKitApp(kit: Kit, options: ExpressOptions): KitApp {
  const router = kitRouter(kit, options);
  const app = express().disable("x-powered-by").use(router);
  const listen = app.listen.bind(app) as (...args: unknown[]) => Server;
  const servers: Server[] = [];

  async function stop(server: Server): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    await router.close();
    // The last replies get a second to be sent. A connection that is still open then is idle, or has timed
    // out.
    const timer = setTimeout(() => server.closeAllConnections(), 1000);
    await closed;
    clearTimeout(timer);
  }

  // Express's types want its own request and response, which it makes out of Node's.
  return Object.assign(app as unknown as (request: NodeRequest, response: NodeResponse) => void, {
    listen(...args: unknown[]): Server {
      const server = listen(...args);
      servers.push(server);
      return server;
    },
    close: async (): Promise<void> => void await Promise.all([...servers.map(stop), router.close()]),
  });
}
