// The desk under Hono, on Node or Bun, mounted as docs/guides/serving.md has it.
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { createDesk } from "../../fixtures/desk.ts";
import { fetchHost } from "../../fixtures/desk-fetch-host.ts";

const { mcp, api } = fetchHost(createDesk().kit);
const app = new Hono()
  .all("/mcp", (c) => mcp(c.req.raw, c.env))
  .all("/api/kit/*", (c) => api(c.req.raw, c.env));

const options = { hostname: "127.0.0.1", port: 0, fetch: app.fetch };
if ("Bun" in globalThis) console.log(Bun.serve(options).url.href);
else serve(options, ({ port }) => console.log(`http://127.0.0.1:${port}`));
