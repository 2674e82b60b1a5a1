import { createKit, defineCapability } from "@afford/chat-kit";
import { createMcpFetchHandler, type Fragment, registerKit } from "@afford/chat-kit/mcp";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { describe, expect, it } from "#testing";
import { type Era, ERAS, httpClient } from "../../support/clients.ts";
import { INFO } from "../../support/servers.ts";

const CARD: Fragment = {
  uri: "ui://test/who.html",
  name: "Who",
  html: () => Promise.resolve("<p>who</p>"),
  csp: { connectDomains: ["https://api.example.com"] },
  prefersBorder: true,
};
const PLAIN: Fragment = { uri: "ui://test/plain.html", name: "Plain", html: "<p>plain</p>" };

const whoAmI = {
  title: "Who am I",
  readOnly: true,
  input: z.object({ times: z.number().default(1) }),
  view: z.string(),
  execute: ({ times }, { principal }) => ({ data: principal.repeat(times) }),
};
const kit = createKit({
  resources: [],
  capabilities: [
    defineCapability({ ...whoAmI, name: "who", ui: CARD.uri }),
    defineCapability({ ...whoAmI, name: "secret" }),
  ],
  ctx: {},
  principal: (auth) => auth?.token,
  visible: ({ name }, principal) => name !== "secret" || principal === "admin",
});

/** An author's own server, with a tool and a resource on either side of the kit's. */
function ownServer(options = {}) {
  const handler = createMcpHandler(() => {
    const server = new McpServer(INFO);
    server.registerTool("before", {}, () => ({ content: [{ type: "text", text: "mine" }] }));
    registerKit(server, kit, { lint: false, fragments: [CARD], ...options });
    server.registerTool("after", {}, () => ({ content: [] }));
    server.registerResource(
      "notes",
      "notes://all",
      {},
      ({ href }) => ({ contents: [{ uri: href, text: "" }] }),
    );
    return server;
  });
  return (request: Request) =>
    handler.fetch(request, { authInfo: { token: "t", clientId: "c", scopes: [] } });
}

const kitServer = (options = {}) =>
  createMcpFetchHandler(kit, { ...INFO, fragments: [CARD], ...options, auth: () => ({ token: "admin" }) });

async function connected(era: Era, handler: (request: Request) => Promise<Response>, test) {
  const fetch = (url, init) => handler(new Request(url, init));
  const client = await httpClient(era, "http://localhost/mcp", { fetch });
  await test(client).finally(() => client.close());
}

const answer = async (client, name: string, args = {}) =>
  (await client.callTool({ name, arguments: args })).structuredContent;

for (const era of ERAS) {
  describe(`registerKit, to a ${era} client,`, () => {
    it("adds its tools and cards beside the author's own", () =>
      connected(era, ownServer(), async (client) => {
        expect((await client.listTools()).tools.map(({ name }) => name))
          .toEqual(["before", "who", "secret", "after"]);
        expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([
          CARD.uri,
          "notes://all",
        ]);
        expect((await client.callTool({ name: "before" })).content[0].text).toBe("mine");
        expect((await answer(client, "who")).data).toBe("t");
      }));

    it("leaves the arguments to the kit, and lets visible guard the calls", () =>
      connected(era, ownServer(), async (client) => {
        expect((await answer(client, "who", { times: "2" })).data).toBe("tt");
        expect((await answer(client, "who", { times: "many" })).error.code).toBe("INVALID_INPUT");
        expect((await answer(client, "secret")).error.code).toBe("FORBIDDEN");
      }));

    it("takes the caller from its auth option, fixed or by request", async () => {
      for (const auth of [{ token: "admin" }, () => Promise.resolve({ token: "admin" })]) {
        await connected(era, ownServer({ auth }), async (client) => {
          expect((await answer(client, "secret")).data).toBe("admin");
        });
      }
    });
  });

  for (const [name, serve] of [["registerKit", ownServer], ["createMcpFetchHandler", kitServer]] as const) {
    describe(`fragments from ${name}, to a ${era} client,`, () => {
      it("are named by their tools, and read with their policy", () =>
        connected(era, serve({ card: PLAIN }), async (client) => {
          const { tools } = await client.listTools();
          expect(tools.flatMap(({ _meta }) => _meta?.ui.resourceUri ?? [])).toEqual([CARD.uri, PLAIN.uri]);
          expect((await client.readResource({ uri: CARD.uri })).contents).toEqual([{
            uri: CARD.uri,
            mimeType: "text/html;profile=mcp-app",
            text: "<p>who</p>",
            _meta: { ui: { csp: CARD.csp, prefersBorder: true } },
          }]);
          expect((await client.readResource({ uri: PLAIN.uri })).contents[0].text).toBe(PLAIN.html);
          await expect(client.readResource({ uri: "ui://test/none.html" })).rejects.toBeDefined();
        }));
    });
  }
}

describe("a fragment", () => {
  it("that can't be read tells the client nothing of why", () => {
    const html = () => Promise.reject(new Error("a private path"));
    return connected("modern", kitServer({ fragments: [{ ...CARD, html }] }), async (client) => {
      const error = await client.readResource({ uri: CARD.uri }).catch((error) => error);
      expect(error.message).toContain("INTERNAL");
      expect(JSON.stringify([error.message, error.data])).not.toContain("private");
    });
  });

  it("is refused at start-up without a ui:// address of its own", () => {
    for (const fragments of [[CARD, { ...CARD }], [{ ...CARD, uri: "https://example.com" }]]) {
      expect(() => kitServer({ fragments })).toThrow("needs a ui:// URI of its own");
    }
  });
});
