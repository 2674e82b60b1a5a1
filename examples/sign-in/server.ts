// A remote MCP server that signs people in by itself. docs/guides/sign-in.md lists the environment variables.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import process from "node:process";
import { fetchClientMetadataResource } from "@better-auth/cimd/node";
import { createApp } from "./app.ts";
import { settingsFrom } from "./settings.ts";
import { resourceOf, TENANTS } from "./tenants.ts";

// With PORT=0 the address is known only once the server listens, so early requests wait for the app.
const server = createServer().listen(Number(process.env.PORT ?? 3000), "127.0.0.1");
await once(server, "listening");
const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const settings = settingsFrom(process.env, address);

// A client chooses the address of its metadata document. This fetcher refuses private addresses.
const starting = createApp(settings, fetchClientMetadataResource);
server.on("request", async (request, response) => (await starting)(request, response));
await starting;

console.log(`Listening on ${address}`);
for (const tenant of TENANTS) console.log(`MCP for ${tenant}: ${resourceOf(settings.origin, tenant)}`);
console.log(`To sign out: ${settings.origin}/sign-out`);
