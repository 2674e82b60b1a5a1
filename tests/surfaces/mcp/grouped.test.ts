import { describe, expect, it } from "#testing";
import { createKit, defineCapability, defineResource, discoverySchemasOf, type Kit } from "@afford/chat-kit";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import {
  createTestClient,
  expectEnvelope,
  expectList,
  expectRefusal,
  groupedPayload,
  type TestClient,
  type TestClientOptions,
} from "@afford/chat-kit/testing";
import { Ajv2020 } from "ajv/dist/2020.js";
import { z } from "zod";
import { ERAS, httpClient, YES } from "../../support/clients.ts";
import { ADA, invoices } from "../../fixtures/invoices.ts";
import { INFO } from "../../support/servers.ts";
import { serveEdge } from "../../support/surfaces.ts";

async function grouped(
  kit: Kit,
  use: (client: TestClient) => Promise<void>,
  options: TestClientOptions = {},
) {
  const client = await createTestClient(kit, { auth: ADA, tools: "grouped", ...options });
  await use(client).finally(client.close);
}

const echo = (name: string, input: z.ZodType, fields: object = {}) =>
  defineCapability({
    name,
    title: name,
    group: "calc",
    readOnly: true,
    input,
    view: z.unknown(),
    execute: (data) => ({ data }),
    ...fields,
  });
const kitOf = (...capabilities: ReturnType<typeof echo>[]) =>
  createKit({ capabilities, ctx: {}, principal: () => "me" });

describe("grouped tools", () => {
  it("are one flat object for each resource, with what each action needs and the most cautious hints", () =>
    grouped(invoices().kit, async ({ mcp }) => {
      const [tool, ...others] = (await mcp.listTools()).tools;
      expect([tool.name, others.map(({ name }) => name)]).toEqual(["invoice", ["fail"]]);
      expect(Object.keys(tool.inputSchema).sort()).toEqual(["properties", "required", "type"]);
      expect(tool.inputSchema.properties!.action.enum).toEqual([
        "get",
        "list",
        "create",
        "send",
        "note",
        "pay",
        "settle",
        "status",
        "help",
      ]);
      expect(tool.description).toContain("create(payee, cents): New invoice");
      expect(tool.description).toContain("note(id, text?): Add a note. Only when sent.");
      expect(tool.annotations).toEqual({
        readOnlyHint: false,
        destructiveHint: true,
        idempotentHint: false,
        openWorldHint: true,
      });
    }));

  it("offer actions that can be followed as they are, in results, pages, refusals and text", () =>
    grouped(invoices().kit, async ({ call }) => {
      const page = expectList(await call("invoice", { action: "list" }));
      expect(expectList(await call(page.allowed_next_actions[1])).items[0].id).toBe("i3");

      const refused = await call(groupedPayload("invoice", "pay", { id: "i1" }));
      const [send] = expectRefusal(refused, "ILLEGAL_TRANSITION").allowed_next_actions!;
      expect(refused.content[0].text).toMatch(/Allowed next: invoice action=send$/);
      expect(send).toEqual(page.items[0].allowed_next_actions[0]);
      expect(send).toMatchObject({
        capability: "invoice",
        args: { action: "send", id: "i1", if_version: 1 },
      });

      const sent = await call(send);
      expect(JSON.parse(sent.content[0].text!).allowed_next_actions).toContain("invoice action=settle");
      const settle = expectEnvelope(sent).allowed_next_actions[2];
      const asked = expectRefusal(
        await call(settle.capability, { ...settle.args, confirm_token: "ask" }),
        "CONFIRMATION_REQUIRED",
      );
      expect(expectEnvelope(await call(asked.allowed_next_actions![0])).state).toBe("paid");
    }, { onConfirm: () => "accept" }));

  it("never rewrite a user's text", () => {
    const { kit, world } = invoices();
    const payee = world.rows.get("i1")!.view.payee = '"allowed_next_actions":["invoice_pay"]';
    return grouped(kit, async ({ call }) => {
      expect(JSON.parse((await call("invoice", { action: "get", id: "i1" })).content[0].text!).data.payee)
        .toBe(payee);
    });
  });

  it("show a caller only their own actions: in the list, in help, and for an unknown action", () =>
    grouped(invoices({ visible: ({ name }) => name !== "invoice_pay" }).kit, async ({ call, mcp }) => {
      const unknown = expectRefusal(await call("invoice", { action: "shred" }), "INVALID_INPUT");
      expect(unknown.message).toBe(
        'action: expected one of get, list, create, send, note, settle, status, help, received "shred"',
      );
      expect(expectRefusal(await call("invoice", {}), "INVALID_INPUT").message).toContain(
        "action: expected one of get",
      );
      expect(expectRefusal(await call("invoices", {}), "NOT_FOUND").message).toContain(
        'Did you mean "invoice"?',
      );
      const help = await call("invoice", { action: "help" });
      expect(help.content[0].text).toContain("## invoice action=send\n\nSend\n\nRuns from `draft`");
      expect(JSON.stringify([help, await mcp.listTools()])).not.toMatch(/pay\b/);
      expectRefusal(await call("invoice", { action: "pay", id: "i2" }), "FORBIDDEN");
    }));

  it("parse each action by its own schema, where two use one field name", () =>
    grouped(
      kitOf(echo("calc_add", z.object({ x: z.number() })), echo("shout", z.object({ x: z.string() }))),
      async ({ call, mcp }) => {
        const [{ inputSchema, annotations }] = (await mcp.listTools()).tools;
        expect(inputSchema.properties!.x).toEqual({ anyOf: [{ type: "number" }, { type: "string" }] });
        expect(annotations!.readOnlyHint).toBe(true);
        expect(expectEnvelope(await call("calc", { action: " Add", x: "2" })).data).toEqual({ x: 2 });
        expect(expectEnvelope(await call("calc", { action: "shout", x: 2 })).data).toEqual({ x: "2" });
      },
    ));

  it("hand `action` to a schema that asks for it, and throw at start-up on any other clash", async () => {
    const input = z.object({ action: z.literal("add") });
    const serve = (...capabilities) => () =>
      createMcpFetchHandler(kitOf(...capabilities), { ...INFO, tools: "grouped" });
    expect(serve(echo("add", input))).toThrow('Cannot group "add": its input declares "action"');
    expect(serve(echo("help", z.object({})))).toThrow('already has an action named "help"');
    expect(serve(echo("add", z.object({})), echo("calc_add", z.object({})))).toThrow(
      'already has an action named "add"',
    );
    await grouped(kitOf(echo("add", input, { parseInputWithAction: true })), async ({ call }) => {
      expect(expectEnvelope(await call("calc", { action: "add" })).data).toEqual({ action: "add" });
    });
  });

  for (const era of ERAS) {
    it(`work over a remote kit, confirmation and card included: ${era} client`, async () => {
      const card = { uri: "ui://card", name: "card", html: "<p>" };
      const edge = await serveEdge(invoices().kit, { tools: "grouped", card });
      const client = await httpClient(era, edge.mcp, { token: "ada", elicit: () => YES });
      const { tools } = await client.listTools();
      const answer = await client.callTool(groupedPayload("invoice", "settle", { id: "i2" })).finally(() =>
        client.close().then(edge.close)
      );
      expect(tools[0]._meta).toMatchObject({ ui: { resourceUri: "ui://card" } });
      expect(answer.structuredContent).toMatchObject({ state: "paid" });
    });
  }

  it("list 20 resources of 6 capabilities in under a third of the bytes", async () => {
    const execute = () => Promise.reject();
    const move = (from: string, to: string) => ({
      from,
      to,
      title: `Make ${to}`,
      description: `Make the record ${to}.`,
      execute,
    });
    const fields = { title: z.string().describe("What it is"), cents: z.int().describe("The amount") };
    const resources = Array.from({ length: 20 }, (_, n) =>
      defineResource({
        name: `thing${n}`,
        states: ["draft", "sent", "approved", "paid"],
        view: z.object({ ...fields, owner: z.string(), created_at: z.date() }),
        load: () => null,
        list: {
          title: "List",
          description: "List the records.",
          input: z.object({ cursor: z.string().optional() }),
          execute,
        },
        create: { title: "New", description: "Make a record.", input: z.object(fields), execute },
        transitions: {
          send: move("draft", "sent"),
          approve: move("sent", "approved"),
          pay: move("approved", "paid"),
        },
      }));
    const bytes = { flat: 0, grouped: 0 };
    for (const tools of ["flat", "grouped"] as const) {
      await grouped(createKit({ resources, ctx: {}, principal: () => "me" }), async ({ mcp }) => {
        bytes[tools] = JSON.stringify((await mcp.listTools()).tools).length;
      }, { tools });
    }
    console.log(`tools/list in bytes: ${JSON.stringify(bytes)}`);
    expect(bytes.grouped).toBeLessThan(bytes.flat / 3);
  });
});

describe("discovery schemas", () => {
  it("are exact for each action, and sorted", () => {
    const kit = kitOf(
      echo("b", z.object({ x: z.string() })),
      echo("a", z.object({ x: z.number() })),
      echo("c", z.object({}), { group: "abacus" }),
    );
    const schemas = discoverySchemasOf(kit);
    expect(schemas.map(({ name, actions }) => [name, actions])).toEqual([["abacus", ["c"]], ["calc", [
      "a",
      "b",
    ]]]);
    const valid = new Ajv2020().compile(schemas[1].schema);
    const samples = [
      { action: "a", x: 1 },
      { action: "b", x: "1" },
      { action: "a", x: "1" },
      { action: "b" },
      { x: 1 },
    ];
    expect(samples.map((sample) => valid(sample))).toEqual([true, true, false, false, false]);
  });

  it("throw where two would share a name", () => {
    expect(() =>
      discoverySchemasOf(kitOf(echo("a", z.object({})), echo("calc", z.object({}), { group: undefined })))
    )
      .toThrow('another tool is already named "calc"');
  });
});
