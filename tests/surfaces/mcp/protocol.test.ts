import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { defaultCard } from "@afford/chat-kit/card";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { registerKit } from "@afford/chat-kit/mcp";
import { McpServer } from "@modelcontextprotocol/server";
import { notes } from "../../fixtures/notes.ts";
import { read } from "../../support/auth-requests.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { bearer, INFO, post, serveKit } from "../../support/servers.ts";
import { toolCall } from "../../support/wire.ts";

const APPS = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
const ADA = bearer("ada");

describe("a server on HTTP", () => {
  let server: Awaited<ReturnType<typeof serveKit>>;
  const { kit, writes } = notes();
  beforeAll(async () => void (server = await serveKit(kit)));
  afterAll(() => server.close());

  it("refuses an MCP request under its id", async () => {
    const list = { jsonrpc: "2.0", id: "a", method: "tools/list" };
    const cases = [[toolCall("whoami", {}, 0), 0], [list, "a"], [{ ...list, id: {} }, null], [[list], null]];
    for (const [message, id] of cases) {
      expect(await read(post(server.mcp, message))).toMatchObject({ status: 401, body: { id } });
    }
  });

  it("gives its description to clients of every era", async () => {
    const described = await serveKit(kit, { description: "Keeps notes" });
    const seen = [];
    for (const era of ERAS) {
      const client = await httpClient(era, described.mcp, { token: "ada" });
      seen.push(client.getServerVersion()?.description);
      await client.close();
    }
    await described.close();
    expect(seen).toEqual(ERAS.map(() => "Keeps notes"));
  });

  it("declares the Apps extension only where it has cards", async () => {
    const withCard = await serveKit(kit, { card: defaultCard() });
    try {
      for (const era of ["modern", "legacy"] as const) {
        for (const [served, extensions] of [[withCard, APPS], [server, undefined]] as const) {
          const client = await httpClient(era, served.mcp, { token: "ada" });
          const capabilities = client.getServerCapabilities()!;
          await client.close();
          expect(capabilities.extensions).toEqual(extensions);
        }
      }
    } finally {
      await withCard.close();
    }
    const own = new McpServer(INFO);
    registerKit(own, kit, { card: defaultCard(), lint: false });
    expect(own.server.getCapabilities().extensions).toEqual(APPS);
  });

  const handler = createHttpFetchHandler(kit, INFO);
  const senders = { Express: fetch, "a fetch handler": (url, init) => handler(new Request(url, init)) };
  for (const [where, send] of Object.entries(senders)) {
    it(`answers HEAD on a read as GET with no body, from ${where}`, async () => {
      for (const path of ["/note_get?id=n1", "/notes/n1", "/manifest", "/openapi.json"]) {
        const body = await (await send(server.api + path, { headers: ADA })).text();
        const head = await send(server.api + path, { method: "HEAD", headers: ADA });
        expect([head.status, head.headers.get("content-length"), await head.text()])
          .toEqual([200, String(new TextEncoder().encode(body).length), ""]);
      }
    });

    it(`never writes or streams for HEAD, from ${where}`, async () => {
      const before = writes.length;
      const init = { method: "HEAD", headers: { ...ADA, accept: "text/event-stream" } };
      expect((await send(`${server.api}/note_finish?id=n1`, init)).status).toBe(405);
      expect((await send(`${server.api}/whoami`, init)).headers.get("content-type")).toBe("application/json");
      expect(writes.length).toBe(before);
    });
  }

  it("answers a batch that wants JSON with its responses, and one of notifications with 202", async () => {
    const headers = { ...ADA, accept: "application/json" };
    const notice = { jsonrpc: "2.0", method: "notifications/initialized" };
    const { body } = await read(
      post(server.mcp, [toolCall("whoami", {}, 1), notice, toolCall("whoami", {}, 2)], headers),
    );
    expect(body.map(({ id }) => id).sort()).toEqual([1, 2]);
    expect((await read(post(server.mcp, [notice], headers))).status).toBe(202);
  });

  const ACCEPTS = {
    "application/json, text/event-stream;q=0.1": "application/json",
    "text/event-stream; Q=0.5, application/*": "application/json",
    "text/event-stream;q=0, */*": "application/json",
    "application/json, text/event-stream": "text/event-stream",
    "application/json;q=0.5, text/event-stream;q=0.6, */*": "text/event-stream",
    "text/event-stream; charset=utf-8": "text/event-stream",
    "application/json, */*": "application/json",
    "text/event-stream;q=0.1": "text/event-stream",
  };
  for (const [accept, type] of Object.entries(ACCEPTS)) {
    it(`answers ${type} to Accept: ${accept}`, async () => {
      const finish = (_meta = {}) => ({
        ...toolCall("note_finish"),
        params: { name: "note_finish", arguments: { id: "n1" }, _meta: { progressToken: 1, ..._meta } },
      });
      const modern = finish({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
      });
      const modernHeaders = {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "note_finish",
      };
      const requests = [
        [`${server.api}/note_finish`, { id: "n1" }, {}],
        [server.mcp, finish(), {}],
        [server.mcp, [finish()], {}],
        [server.mcp, modern, modernHeaders],
      ] as const;
      for (const [url, body, headers] of requests) {
        const response = await post(url, body, { ...ADA, accept, ...headers });
        expect(await response.text()).toContain('"state":"done"');
        expect(response.headers.get("content-type")).toContain(type);
      }
    });
  }
});
