import { describe, it } from "#testing";
import { createKit, initKit, manifestOf } from "@afford/chat-kit";
import { createTestClient } from "@afford/chat-kit/testing";
import { z } from "zod";
import { refusal } from "../support/promises.ts";
import { expectSnapshot } from "./snapshot.ts";

const view = { payee: "Acme", due: new Date(0) };
const open = { id: "i1", state: "open", view, version: 1 } as const;

const invoice = initKit<null, string>().defineResource({
  name: "invoice",
  states: ["open", "paid"],
  view: z.object({ payee: z.string(), due: z.date() }),
  load: () => open,
  ui: { get: "ui://invoice" },
  list: {
    title: "Invoices",
    input: z.object({ cursor: z.string().optional() }),
    execute: () => ({ items: [open], next_cursor: "2" }),
  },
  transitions: {
    pay: {
      from: "open",
      to: "paid",
      title: "Pay",
      description: "Send the money.",
      intent: "primary",
      input: z.object({ memo: z.string().optional() }),
      confirm: "Send the money?",
      idempotencyKey: "optional",
      scopes: ["pay"],
      route: { method: "POST", path: "/invoices/:id/pay" },
      tags: ["money"],
      examples: [{ id: "i1" }],
      meta: { team: "billing" },
      execute: () => ({
        state: "paid",
        view,
        version: 2,
        attachments: [{ data: "Paid", mimeType: "text/plain", name: "receipt.txt" }],
      }),
    },
  },
});

const auth = { scopes: ["pay"] };
const invoiceKit = () =>
  createKit({
    resources: [invoice],
    ctx: null,
    principal: () => "me",
    entitlement: { assert: () => ({ ok: true, view: { credits: 3 } }) },
  });

function expectSample(name: string, value: unknown) {
  const timeless = JSON.stringify(
    value,
    (key, field) => key === "at" ? "2026-01-01T00:00:00.000Z" : field,
    2,
  );
  expectSnapshot(`${name}.json`, `${timeless}\n`);
}

describe("the wire", () => {
  it("has the manifest of its sample", () => expectSample("manifest", manifestOf(invoiceKit())));

  it("has the envelopes of its samples", async () => {
    const kit = invoiceKit();
    const asked = await refusal(kit.call("invoice_pay", { id: "i1", idempotency_key: "k" }, auth));
    const [{ capability, args }] = asked.allowed_next_actions!;
    expectSample("envelopes", {
      list: await kit.call("invoice_list", {}, auth),
      write: await kit.call(capability, args, auth),
      replay: await kit.call(capability, args, auth),
    });
  });

  it("has the error bodies of its samples", async () => {
    const kit = invoiceKit();
    expectSample("errors", [
      await refusal(kit.call("invoice_pay", { id: "i1" })),
      await refusal(kit.call("invoice_pay", {} as never, auth)),
      await refusal(kit.call("invoice_pay", { id: "i1", if_version: 0 }, auth)),
      await refusal(kit.call("invoice_pay", { id: "i1" }, auth)),
    ]);
  });

  it("has the MCP tool and results of its samples", async () => {
    const { mcp, call, close } = await createTestClient(invoiceKit(), { auth });
    expectSample("mcp", {
      tool: (await mcp.listTools()).tools.at(-1),
      success: await call("invoice_get", { id: "i1" }),
      refusal: await call("invoice_pay", { id: "i1", if_version: 0 }),
    });
    await close();
  });
});
