import type { AddressInfo } from "node:net";
import process from "node:process";
import type { KitRouter } from "@afford/chat-kit/express";
// @ts-types="@types/express"
import type { Express } from "express";

/** Serves an app on loopback, at PORT if that is set, and lets running calls finish when told to stop. */
export function listen(app: Express, router: KitRouter, port: number): void {
  const server = app.listen(Number(process.env.PORT ?? port), "127.0.0.1", (error) => {
    if (error) throw error;
    console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, async () => {
      server.close(() => process.exit(0));
      await router.close();
      setTimeout(() => server.closeAllConnections(), 1000);
    });
  }
}
