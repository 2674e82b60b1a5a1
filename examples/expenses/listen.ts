import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import process from "node:process";
import type { KitRouter } from "@afford/chat-kit/express";
// @ts-types="@types/express"
import type { Express } from "express";

/** A server that is listening, and has nothing to serve yet. */
export interface Listening {
  server: Server;
  /** Its address, which is not known before it listens if the port is 0. */
  url: string;
}

/** Listens on loopback. Port 0 takes any free port. */
export async function listen(port: number | string): Promise<Listening> {
  const server = createServer().listen(Number(port), "127.0.0.1");
  await once(server, "listening");
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** Serves an app. When told to stop, it lets running calls finish, and then waits for `cleanUp`. */
export function serve(
  { server, url }: Listening,
  app: Express,
  router: KitRouter,
  cleanUp?: () => Promise<void>,
): void {
  server.on("request", app);
  console.log(`Listening on ${url}`);

  async function stop(): Promise<void> {
    // Under `npm run`, one Ctrl-C can arrive as several signals.
    if (!server.listening) return;
    const closed = new Promise((resolve) => server.close(resolve));
    await router.close();
    setTimeout(() => server.closeAllConnections(), 1000);
    await closed;
    await cleanUp?.();
    process.exit(0);
  }
  process.on("SIGTERM", stop).on("SIGINT", stop);
}
