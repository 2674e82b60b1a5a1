import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { McpServer } from "@modelcontextprotocol/server";
import { createKit, defineResource } from "@afford/chat-kit";
import { createMcpFetchHandler, registerKit } from "@afford/chat-kit/mcp";
import { createTestClient } from "@afford/chat-kit/testing";
import { afterEach, describe, expect, it } from "#testing";
import { z } from "zod";
import { readToolResult } from "../../../src/ui/runtime/tool-result.ts";
import { bookings } from "../../fixtures/bookings.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { INFO, serveKit } from "../../support/servers.ts";

const LONG = "word ".repeat(500);
const NOTE = "The structured result has all of it.";
const TEXTS = { short: "Hello", long: LONG, quoting: NOTE };
const FILE = { data: "a,b", mimeType: "text/csv", name: "rows.csv" };

function library(declared = {}) {
  const page = defineResource({
    name: "page",
    states: ["open"],
    view: z.object({ text: z.string() }),
    load: (id) => TEXTS[id] && { state: "open", view: { text: TEXTS[id] } },
    queries: {
      export: { title: "Export", execute: (_, { current }) => ({ ...current, attachments: [FILE] }) },
    },
    ...declared,
  });
  return createKit({ resources: [page], ctx: {}, principal: () => "me", textBudget: 1000 });
}

const get = (client, id: string) => client.callTool({ name: "page_get", arguments: { id } });
const asCardReads = (sent) =>
  readToolResult(sent, { capability: "page_export", title: "", args: {} }, () => undefined);

describe("the options for a tool's result", () => {
  const open = [];
  afterEach(async () => {
    for (const one of open.splice(0).reverse()) await one.close();
  });
  const keep = (one) => (open.push(one), one);
  const connect = async (era, kit, options, client = {}) =>
    keep(await httpClient(era, keep(await serveKit(kit, options)).mcp, client));

  for (const era of ERAS) {
    it(`"text" sends no structure and no output schema to a ${era} client`, async () => {
      const kit = library();
      const client = await connect(era, kit, { results: "text" });
      expect((await client.listTools()).tools.filter((tool) => tool.outputSchema)).toEqual([]);
      const [short, long, missing] = await Promise.all(
        ["short", "long", "none"].map((id) => get(client, id)),
      );
      expect([short, long, missing].filter((result) => "structuredContent" in result)).toEqual([]);
      expect(JSON.parse(short.content[0].text).data).toEqual({ text: "Hello" });
      expect(JSON.parse(long.content[0].text).omitted).toContain("This is all that fits.");
      expect([missing.isError, missing.content[0].text]).toEqual([true, expect.stringMatching(/^NOT_FOUND/)]);
    });

    it(`"smart" sends a ${era} client a large result as a summary and a resource`, async () => {
      const client = await connect(era, library(), { results: "smart" });
      for (const id of ["short", "quoting"]) {
        const { content, structuredContent } = await get(client, id);
        expect([content.length, structuredContent.data.text]).toEqual([1, TEXTS[id]]);
      }
      const { content: [summary, { resource }], structuredContent } = await get(client, "long");
      expect(summary.text.length).toBeLessThanOrEqual(1000);
      expect(summary.text).toContain("The attached resource has all of it.");
      expect([structuredContent, resource.mimeType]).toEqual([undefined, "application/json"]);
      expect(JSON.parse(resource.text)).toMatchObject({ id: "long", data: { text: LONG } });
    });
  }

  it('"smart" also notices where a resource\'s own text was cut', async () => {
    const client = keep(
      await createTestClient(library({ describe: ({ text }) => text }), { results: "smart" }),
    );
    expect((await get(client.mcp, "quoting")).content).toHaveLength(1);
    expect((await get(client.mcp, "long")).content[0].text).toMatch(
      /The attached resource has all of it\.]\n/,
    );
  });

  it("toolResult replaces a success's text, and keeps its structure and its files", async () => {
    const picture = { type: "image", mimeType: "image/png", data: "AAAA" };
    const toolResult = (name, { id }) =>
      id === "short" ? Promise.resolve([{ type: "text", text: name }, picture]) : undefined;
    const client = await connect("modern", library(), { toolResult, tools: "grouped" });
    const call = (action, id) => client.callTool({ name: "page", arguments: { action, id } });
    const { content, structuredContent } = await call("export", "short");
    expect(content).toMatchObject([{ text: "page_export" }, picture, { resource: { text: "a,b" } }]);
    expect(structuredContent.data.text).toBe("Hello");
    expect((await call("get", "quoting")).content[0].text).toContain(NOTE);
    expect((await call("get", "none")).content[0].text).toMatch(/^NOT_FOUND/);
  });

  it("a toolResult that throws, or gives no blocks, leaves the usual text and a line on stderr", async () => {
    const { error } = console;
    const said = [];
    console.error = (line) => said.push(line);
    try {
      for (const toolResult of [() => JSON.parse("secret"), () => "text", () => [{ type: "text" }]]) {
        const { isError, content } = await get(await connect("legacy", library(), { toolResult }), "short");
        expect([isError, JSON.parse(content[0].text).id]).toEqual([undefined, "short"]);
      }
    } finally {
      console.error = error;
    }
    expect(said).toEqual(Array(3).fill(expect.stringContaining("`toolResult` failed for page_get")));
  });

  it("a card reads the whole record and its file, in each form", async () => {
    const toolResult = () => [{ type: "image", mimeType: "image/png", data: "AAAA" }];
    for (
      const [id, options] of [["long", { results: "smart" }], ["short", { results: "text" }], ["long", {
        toolResult,
      }]]
    ) {
      const client = keep(await createTestClient(library(), options));
      expect(asCardReads(await client.call("page_export", { id })).result)
        .toMatchObject({
          data: { text: TEXTS[id] },
          attachments: [{ name: "rows.csv", base64: btoa("a,b") }],
        });
    }
  });

  it("apply to a task's result, and to a server of one's own", async () => {
    const options = {
      results: "text",
      toolResult: (name, { state }) => [{ type: "text", text: `${name} ${state}` }],
    };
    const { kit, call } = bookings();
    await call("create");
    const tasks = new TasksClientExtension();
    await connect("modern", kit, options, { token: "acme/ada", extensions: [tasks] });
    const { task } = await tasks.callTool({ name: "booking_pay", arguments: { id: "b1" } });
    const { result } = await tasks.waitFor(task.taskId);
    expect([result.content[0].text, result.structuredContent]).toEqual(["booking_get sent", undefined]);

    const [server, client] = [keep(new McpServer(INFO)), keep(new Client(INFO))];
    registerKit(server, library(), { ...options, lint: false });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    expect(await get(client, "short")).toEqual({ content: [{ type: "text", text: "page_get open" }] });
  });

  it("minProtocol refuses each request of the older era over HTTP, and names the version", async () => {
    const { mcp } = keep(await serveKit(library(), { minProtocol: "2026-07-28" }));
    for (const era of ["v1", "legacy"]) await expect(httpClient(era, mcp)).rejects.toThrow("2026-07-28");
    const call = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "page_get", arguments: { id: "short" } },
    };
    const headers = { "content-type": "application/json" };
    const response = await fetch(mcp, { method: "POST", headers, body: JSON.stringify(call) });
    expect([response.status, (await response.json()).error.data.supported]).toEqual([400, ["2026-07-28"]]);
    expect((await get(keep(await httpClient("modern", mcp)), "short")).structuredContent.id).toBe("short");
  });

  it("throw at start-up when they are wrong or misspelt", () => {
    const mistakes = [
      [{ results: "json" }, '`results` must be "structured", "text" or "smart"'],
      [{ result: "text" }, "`result` is not an option; did you mean `results`?"],
      [{ toolResult: [] }, "`toolResult` must be a function"],
      [{ minProtocol: "2025-11-25" }, '`minProtocol` must be "2026-07-28"'],
      [{ min_protocol: "2026-07-28" }, "did you mean `minProtocol`?"],
    ];
    for (const [options, message] of mistakes) {
      expect(() => createMcpFetchHandler(library(), { ...INFO, ...options })).toThrow(message);
    }
  });
});
