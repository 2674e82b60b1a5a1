// MCP is at /mcp and the HTTP API under /api/kit:
//   npm install && npm start
//   curl -H 'Authorization: Bearer ada-token' 'http://127.0.0.1:3000/api/kit/greet?name=Ada'
import process from "node:process";
import { createKit, initKit } from "@afford/chat-kit";
import Fastify from "fastify";
import { z } from "zod";
import { kitPlugin } from "./kit-plugin.ts";

/** A real app asks its identity provider. This one knows a single token. */
const USERS = new Map([["ada-token", "ada"]]);

const greet = initKit<object, string>().defineCapability({
  name: "greet",
  title: "Greet",
  description: "Returns a greeting for someone.",
  readOnly: true,
  input: z.object({ name: z.string() }),
  view: z.object({ greeting: z.string() }),
  execute: ({ name }) => ({ data: { greeting: `Hello, ${name}` } }),
});
const kit = createKit({ capabilities: [greet], ctx: {}, principal: (auth) => USERS.get(auth?.token ?? "") });

const app = Fastify();
app.get("/health", () => ({ ok: true }));
app.register(kitPlugin(kit, { name: "greetings", version: "1.0.0" }));
console.log(await app.listen({ host: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }));
