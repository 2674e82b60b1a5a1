// All that the kit does for one call, written by hand for that call alone: it checks Host, Origin and the caller,
// and sends the same envelope. It speaks no other part of either protocol, and has no errors of its own.
import assert from "node:assert/strict";
import { Hono } from "hono";
import { parseAndRun, toolsByHand } from "../work/orders.mjs";
import { argumentsOf, TOOL } from "../work/records.mjs";
import { AUTH, ordersKit } from "./kit.mjs";

const SERVER = { "io.modelcontextprotocol/serverInfo": { name: "orders", version: "1.0.0" } };

function envelopeOf(tool, args) {
  const [resource] = tool.name.split("_");
  const { id } = args;
  const actions = ["revise", "submit", "quote"].map((title) => ({
    capability: `${resource}_${title}`,
    title,
    args: { id },
  }));
  const data = parseAndRun(tool, args);
  return { resource, id, state: "draft", data, allowed_next_actions: actions, at: new Date().toISOString() };
}

function textOf({ resource, id, state, data, allowed_next_actions: actions }) {
  return JSON.stringify({
    resource,
    id,
    state,
    data,
    allowed_next_actions: actions.map(({ capability }) => capability),
  });
}

function isAllowed({ req }) {
  const [host, origin] = [req.header("host"), req.header("origin")];
  return host.startsWith("127.0.0.1:") && (!origin || origin === `http://${host}`) &&
    req.header("content-type") === "application/json" && /^Bearer (.+)$/i.test(req.header("authorization"));
}

export default async function ({ tools: count }) {
  const tools = new Map(toolsByHand(count).map((tool) => [tool.name, tool]));
  const kit = ordersKit(5);
  const [own, kits] = [
    envelopeOf(tools.get(TOOL), argumentsOf(0)),
    await kit.call(TOOL, argumentsOf(0), AUTH),
  ];
  assert.deepEqual([{ ...own, at: kits.at }, textOf(own)], [kits, kit.describe(TOOL, kits)]);

  const reply = (c, body) => c.json(body, 200, { "cache-control": "no-store" });
  const app = new Hono()
    .post("/mcp", async (c) => {
      if (!isAllowed(c)) return c.body(null, 403);
      const { id, params } = await c.req.json();
      const envelope = envelopeOf(tools.get(params.name), params.arguments);
      const result = { content: [{ type: "text", text: textOf(envelope) }], structuredContent: envelope };
      return reply(c, {
        jsonrpc: "2.0",
        id,
        result: params._meta ? { resultType: "complete", ...result, _meta: SERVER } : result,
      });
    })
    .post(
      "/api/kit/:name",
      async (c) =>
        isAllowed(c)
          ? reply(c, envelopeOf(tools.get(c.req.param("name")), await c.req.json()))
          : c.body(null, 403),
    );
  return { fetch: app.fetch };
}
