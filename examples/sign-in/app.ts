import type { RequestListener } from "node:http";
import { jwtAuth } from "@afford/chat-kit/auth";
import { kitRouter } from "@afford/chat-kit/express";
// @ts-types="@types/express"
import express from "express";
import { type FetchMetadata, openAuthorizationServer } from "./authorization-server.ts";
import { openDatabase } from "./database.ts";
import { createNotesKit } from "./kit.ts";
import { createLocalAccount } from "./local-account.ts";
import { membership } from "./members.ts";
import { signInRoutes } from "./routes.ts";
import type { Settings } from "./settings.ts";
import { resourceOf, tenantOf } from "./tenants.ts";

/** Serves the kit and its authorization server from one origin. */
export async function createApp(settings: Settings, fetchMetadata: FetchMetadata): Promise<RequestListener> {
  const { origin } = settings;
  const database = openDatabase(settings.file);
  const server = await openAuthorizationServer(database, settings, fetchMetadata);
  const localId = await createLocalAccount(server, settings.password);
  const isMember = membership(server, settings, localId);

  const tokens = jwtAuth({
    issuer: `${origin}/auth`,
    scopes: ["notes:read"],
    resource(request) {
      const tenant = tenantOf(request.url);
      return tenant && resourceOf(origin, tenant);
    },
  });
  const signIn = signInRoutes(server, settings, isMember);

  const router = kitRouter(createNotesKit(database, isMember), {
    name: "notes",
    version: "1.0.0",
    allowedHosts: [new URL(origin).hostname],
    // jwtAuth's own routes serve each tenant's metadata.
    auth: { ...tokens, routes: async (request) => await tokens.routes?.(request) ?? signIn(request) },
  });
  return express().all("/.well-known/*path", router).use("/:tenant", router);
}
