import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { kitRouter } from "@afford/chat-kit/express";
import { createMcpExpressApp, requireBearerAuth } from "@modelcontextprotocol/express";
import { notes } from "../../fixtures/notes.ts";
import { get, read } from "../../support/auth-requests.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { startServer } from "../../support/processes.ts";
import { bearer, INFO, post, serve } from "../../support/servers.ts";
import { toolCall } from "../../support/wire.ts";

const verifyAccessToken = (token: string) =>
  Promise.resolve({ token, clientId: "app", scopes: ["notes:read"], expiresAt: 4e9, extra: { sub: "ada" } });

function start(guard = requireBearerAuth({ verifier: { verifyAccessToken } }), options = {}) {
  const router = kitRouter(notes({ scoped: true }).kit, { ...INFO, ...options });
  return serve(createMcpExpressApp().use(guard, router));
}

describe("a kit on the MCP SDK's Express app", () => {
  let server: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => void (server = await start()));
  afterAll(() => server.close());
  const ADA = { id: "ada", clientId: "app", scopes: ["notes:read"] };

  for (const era of ERAS) {
    it(`takes requireBearerAuth's caller from a ${era} client`, async () => {
      const client = await httpClient(era, `${server.url}/mcp`, { token: "opaque" });
      const result = await client.callTool({ name: "whoami", arguments: {} }).finally(() => client.close());
      expect(result.structuredContent).toMatchObject({ data: ADA });
    });
  }

  it("takes that caller, with their scopes, on the HTTP API", async () => {
    expect((await get(`${server.url}/api/kit/whoami`, "opaque")).body.data).toMatchObject(ADA);
    expect((await get(`${server.url}/api/kit/notes/n1`, "opaque")).status).toBe(200);
  });

  it("asks for the scopes that are missing beside those that are held", async () => {
    const sent = post(`${server.url}/mcp`, toolCall("note_finish", { id: "n1" }), bearer("opaque"));
    expect(await read(sent)).toMatchObject({
      status: 403,
      challenge: 'Bearer error="insufficient_scope", scope="notes:read notes:write notes:finish"',
    });
  });

  it("prefers its own `auth` option", async () => {
    const own = await start(undefined, { auth: () => ({ token: "grace" }) });
    expect((await get(`${own.url}/api/kit/whoami`, "opaque").finally(own.close)).body.data.id).toBe("grace");
  });

  it("ignores a req.auth of another shape", async () => {
    const other = await start((request, _response, next) => {
      Object.assign(request, { auth: { token: "other", payload: { sub: "x" } } });
      next();
    });
    expect((await get(`${other.url}/api/kit/whoami`, "raw").finally(other.close)).body.data.id).toBe("raw");
  });

  it("runs as the example", async () => {
    const example = await startServer("examples/sdk-express/server.ts");
    try {
      expect((await get(`${example.url}/api/kit/whoami`, "ada-token")).body.data).toEqual({ name: "ada" });
      expect((await get(`${example.url}/api/kit/whoami`, "wrong")).status).toBe(401);
    } finally {
      await example.stop();
    }
  });
});
