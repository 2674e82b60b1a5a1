import { describe, expect, it } from "#testing";
import { ChatKitError, type Kit } from "@afford/chat-kit";
import { registerKit } from "@afford/chat-kit/mcp";
import { createTestClient } from "@afford/chat-kit/testing";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { notes } from "../../fixtures/notes.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { bearer, INFO, post, serveKit } from "../../support/servers.ts";
import { toolCall } from "../../support/wire.ts";

const KEY = "mcp/www_authenticate";
const READER = { token: "ada", scopes: ["notes:read"] };
const FINISH = { name: "note_finish", arguments: { id: "n1" } };
const SIGN_IN = ['Bearer error_description="Sign in to use this action"'];
const MORE_SCOPES = [
  'Bearer error="insufficient_scope", scope="notes:read notes:write notes:finish", ' +
  'error_description="This action needs more access than you have granted"',
];

describe("a tool result carries the challenge of a refusal that signing in could fix", () => {
  const { kit } = notes({ scoped: true });

  it("from the test client, and no other refusal has one", async () => {
    const cases = [[undefined, "note_finish", SIGN_IN], [READER, "note_finish", MORE_SCOPES], [
      READER,
      "note_shred",
    ]];
    for (const [auth, name, challenge] of cases) {
      const client = await createTestClient(kit, { auth });
      const result = await client.call(name, { id: "n1" }).finally(client.close);
      expect([result.isError, result._meta?.[KEY]]).toEqual([true, challenge]);
    }
  });

  it("in a batch, whose other calls keep their results", async () => {
    const server = await serveKit(kit, { auth: () => READER });
    try {
      const batch = [toolCall("note_finish", { id: "n1" }, 1), toolCall("note_get", { id: "n1" }, 2)];
      const responses =
        await (await post(server.mcp, batch, { ...bearer("ada"), accept: "application/json" })).json();
      const [refused, read] = responses.sort((a, b) => a.id - b.id).map(({ result }) => result);
      expect(refused._meta[KEY][0]).toContain('error="insufficient_scope"');
      expect(read.structuredContent.state).toBe("open");
    } finally {
      await server.close();
    }
  });

  for (const era of ERAS) {
    it(`from registerKit, to a ${era} client`, async () => {
      const handler = createMcpHandler(() => {
        const server = new McpServer(INFO);
        registerKit(server, kit, { auth: READER, lint: false });
        return server;
      });
      const fetch = (url, init) => handler.fetch(new Request(url, init));
      const client = await httpClient(era, "http://localhost/mcp", { fetch });
      const result = await client.callTool(FINISH).finally(() => client.close());
      expect(result._meta![KEY]).toEqual(MORE_SCOPES);
    });

    it(`in a stream that has begun, to a ${era} client`, async () => {
      const expiring: Kit = {
        ...kit,
        async call(_name, _args, _auth, options) {
          await options!.onProgress!({ message: "Working" });
          throw new ChatKitError("UNAUTHENTICATED", "The session has ended");
        },
      };
      const server = await serveKit(expiring);
      const client = await httpClient(era, server.mcp, { token: "ada" });
      try {
        const options = { onprogress() {} };
        const result = await client.callTool(FINISH, ...era === "v1" ? [undefined, options] : [options]);
        expect(result._meta![KEY]).toEqual(SIGN_IN);
      } finally {
        await client.close();
        await server.close();
      }
    });
  }
});
