// Three kinds of large call, each through the MCP fetch handler in the contender's own process.
import assert from "node:assert/strict";
import { createKit, initKit } from "@afford/chat-kit";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { z } from "zod";
import { schemas } from "../work/orders.mjs";
import { argumentsOf, find } from "../work/records.mjs";
import { AUTH, HOST, ordersKit } from "./kit.mjs";

const { defineResource, defineCapability } = initKit();

const hostOf = (declarations) =>
  createMcpFetchHandler(createKit({ ...declarations, ctx: {}, principal: (auth) => auth?.token }), HOST);

async function resultOf(host, method, params) {
  const response = await host(
    new Request("http://localhost/mcp", {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${AUTH.token}` },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    }),
  );
  return (await response.json()).result;
}

/** Lists so many records. */
export function items({ size }) {
  const view = find(argumentsOf(0).id);
  const page = Array.from({ length: size }, (_, n) => ({ id: `o${n}`, state: "draft", view }));
  const order = defineResource({
    name: "order",
    states: ["draft", "sent"],
    view: schemas().view,
    load: () => null,
    list: { title: "Orders", execute: () => ({ items: page }) },
    transitions: { send: { from: "draft", to: "sent", title: "Send", execute: assert.fail } },
  });
  // With the default budget the page would be split, and both sizes would send the same few items.
  const host = hostOf({ resources: [order], textBudget: Infinity });
  return {
    async call() {
      const { structuredContent } = await resultOf(host, "tools/call", { name: "order_list" });
      assert.equal(structuredContent.items.length, size);
    },
  };
}

/** Declares so many tools, and lists them. */
export function tools({ size }) {
  return {
    async call() {
      const { tools } = await resultOf(createMcpFetchHandler(ordersKit(size), HOST), "tools/list", {});
      assert.equal(tools.length, size);
    },
  };
}

/** Sends so many lines of 100 bytes, every one of which needs repair. */
export function lines({ size }) {
  const sum = defineCapability({
    name: "sum",
    title: "Sum",
    readOnly: true,
    input: z.object({ lines: z.array(z.object({ text: z.string(), cents: z.int() })) }),
    view: z.int(),
    execute: ({ lines }) => ({ data: lines.reduce((total, { cents }) => total + cents, 0) }),
  });
  const host = hostOf({ capabilities: [sum] });
  const params = {
    name: "sum",
    arguments: { lines: Array(size).fill({ text: "x".repeat(76), cents: "2" }) },
  };
  return {
    call: async () =>
      assert.equal((await resultOf(host, "tools/call", params)).structuredContent.data, 2 * size),
  };
}
