import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { createKit, defineCapability } from "@afford/chat-kit";
import { jwtAuth } from "@afford/chat-kit/auth";
import { defaultCard } from "@afford/chat-kit/card";
import { z } from "zod";
import { type Issuer, METADATA, RESOURCE, startIssuer } from "../../support/issuer.ts";
import { notes } from "../../fixtures/notes.ts";
import { read } from "../../support/auth-requests.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { bearer, post, serveKit } from "../../support/servers.ts";
import { toolCall } from "../../support/wire.ts";

const CHATGPT = { "user-agent": "openai-mcp/1.0.0" };
const asChatGpt: typeof fetch = (url, init) =>
  fetch(url, { ...init, headers: { ...Object.fromEntries(new Headers(init?.headers)), ...CHATGPT } });

async function ask(kit, options, method: string, params = {}) {
  const server = await serveKit(kit, options);
  const sent = post(server.mcp, { jsonrpc: "2.0", id: 1, method, params }, bearer("admin"));
  return (await read(sent).finally(server.close)).body.result;
}

async function toolsOf(kit, options = {}) {
  return Object.fromEntries((await ask(kit, options, "tools/list")).tools.map((tool) => [tool.name, tool]));
}

const hints = (readOnlyHint, destructiveHint, idempotentHint, openWorldHint = true) => ({
  readOnlyHint,
  destructiveHint,
  idempotentHint,
  openWorldHint,
});

describe("a tool's hints", () => {
  it("are all given, and only `create` says that it only adds", async () => {
    const { kit } = notes();
    const tools = await toolsOf(kit);
    const expected = {
      note_get: hints(true, false, true),
      note_list: hints(true, false, true),
      whoami: hints(true, false, true),
      note_create: hints(false, false, false),
      note_finish: hints(false, true, true),
    };
    for (const [name, annotations] of Object.entries(expected)) {
      expect([name, tools[name].annotations, kit.get(name)!.annotations])
        .toEqual([name, annotations, annotations]);
    }
  });

  it("are the author's where given, in a group too", async () => {
    const annotations = { destructiveHint: false, openWorldHint: false, readOnlyHint: undefined };
    const common = { title: "Log", group: "log", view: z.null(), execute: () => ({ data: null }) };
    const capabilities = [
      defineCapability({ ...common, name: "log_add", annotations }),
      defineCapability({ ...common, name: "log_read", readOnly: true, annotations }),
    ];
    const kit = createKit({ resources: [], capabilities, ctx: {}, principal: () => "me" });
    expect(kit.get("log_add")!.annotations).toEqual(hints(false, false, false, false));
    expect((await toolsOf(kit, { tools: "grouped" })).log.annotations).toEqual(
      hints(false, false, false, false),
    );
  });
});

describe("ChatGPT", () => {
  let issuer: Issuer;
  let server: Awaited<ReturnType<typeof serveKit>>;
  const { kit, writes } = notes({ scoped: true });
  beforeAll(async () => {
    issuer = await startIssuer();
    server = await serveKit(kit, { auth: jwtAuth({ issuer: issuer.url, resource: RESOURCE }) });
  });
  afterAll(() => Promise.all([server.close(), issuer.close()]));

  it("is told the scopes of each tool that has some", async () => {
    const { note_finish, whoami } = await toolsOf(kit);
    const securitySchemes = [{ type: "oauth2", scopes: ["notes:write", "notes:finish"] }];
    expect(note_finish).toMatchObject({ securitySchemes, _meta: { securitySchemes } });
    expect(JSON.stringify(whoami)).not.toContain("securitySchemes");
    expect((await toolsOf(kit, { tools: "grouped" })).note.securitySchemes[0].scopes.sort())
      .toEqual(["notes:finish", "notes:read", "notes:shred", "notes:write"]);
  });

  for (const era of ERAS) {
    it(`finds the challenge for a missing scope in the result, as a ${era} client`, async () => {
      const token = await issuer.token({ scope: "notes:read" });
      const client = await httpClient(era, server.mcp, { token, fetch: asChatGpt });
      try {
        for (const options of [{}, { onprogress() {} }]) {
          const call = { name: "note_finish", arguments: { id: "n1" } };
          const result = await client.callTool(call, ...era === "v1" ? [undefined, options] : [options]);
          expect(result).toMatchObject({
            isError: true,
            structuredContent: { error: { code: "FORBIDDEN" } },
          });
          expect(result._meta!["mcp/www_authenticate"]).toEqual([
            expect.stringContaining(
              'Bearer error="insufficient_scope", scope="notes:read notes:write notes:finish", ' +
                `resource_metadata="${METADATA}", error_description="`,
            ),
          ]);
        }
        expect(writes).toEqual([]);
      } finally {
        await client.close();
      }
    });
  }

  it("still gets a 401 when not signed in, and no challenge for a hidden tool", async () => {
    const call = async (token?: string) =>
      await read(post(server.mcp, toolCall("note_shred", { id: "n1" }), { ...CHATGPT, ...bearer(token) }));
    expect((await call()).status).toBe(401);
    expect((await call(await issuer.token({ sub: "banned" }))).status).toBe(401);
    expect((await call(await issuer.token())).body.result._meta).toBeUndefined();
  });

  it("reads the default card's domain and csp, under a URI that changes with them", async () => {
    const sandbox = { domain: "https://notes.example.com", csp: { connectDomains: [], resourceDomains: [] } };
    const card = defaultCard(sandbox);
    const { contents } = await ask(kit, { card }, "resources/read", { uri: card.uri });
    expect(contents[0]._meta.ui).toEqual({ ...sandbox, prefersBorder: true });
    expect(defaultCard().uri).not.toBe(card.uri);
    expect(defaultCard()).not.toHaveProperty("domain");
  });
});
