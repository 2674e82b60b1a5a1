// serverless-http builds on the insides of Node's own response, so this runs on Node alone.
import { createKitApp } from "@afford/chat-kit/express";
import serverless from "serverless-http";
import { notes } from "../../fixtures/notes.ts";
import { toolCall } from "../../support/wire.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { INFO } from "../../support/servers.ts";

const handler = serverless(createKitApp(notes().kit, { ...INFO, allowedHosts: ["api.example.com"] }));

/** Posts as API Gateway does. */
function invoke(rawPath: string, body: unknown, more = {}) {
  const headers = {
    host: "api.example.com",
    authorization: "Bearer ada",
    "content-type": "application/json",
    ...more,
  };
  const requestContext = { http: { method: "POST", sourceIp: "127.0.0.1" } };
  return handler({ version: "2.0", rawPath, headers, requestContext, body: JSON.stringify(body) }, {});
}

describe("createKitApp under serverless-http", () => {
  it("answers MCP and the HTTP API with their headers", async () => {
    for (const reply of [await invoke("/mcp", toolCall("whoami")), await invoke("/api/kit/whoami", {})]) {
      expect(reply.headers).toMatchObject({
        "content-type": "application/json",
        "cache-control": "no-store",
      });
      expect(reply.body).toContain('"id":"ada"');
    }
  });

  it("sends a challenge", async () => {
    expect(await invoke("/mcp", toolCall("whoami"), { authorization: "" }))
      .toMatchObject({ statusCode: 401, headers: { "www-authenticate": "Bearer" } });
  });

  it("sends the whole of a stream", async () => {
    const reply = await invoke("/api/kit/note_finish", { id: "n1" }, { accept: "text/event-stream" });
    expect(reply.headers["content-type"]).toContain("text/event-stream");
    expect(reply.body).toMatch(/event: progress[^]*event: result/);
  });
});
