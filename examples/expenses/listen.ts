import type { AddressInfo } from "node:net";
import process from "node:process";
import type { KitRouter } from "@afford/chat-kit/express";
// @ts-types="@types/express"
import type { Express } from "express";

/**
 * Serves an app on loopback, at PORT if that is set. When told to stop, it lets running calls finish, and then
 * waits for `cleanUp`.
 */
export function listen(app: Express, router: KitRouter, port: number, cleanUp?: () => Promise<void>): void {
  const server = app.listen(Number(process.env.PORT ?? port), "127.0.0.1", (error) => {
    if (error) throw error;
    console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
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
