import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { ERAS, httpClient } from "../../../support/clients.ts";
import { post, serveKit } from "../../../support/servers.ts";
import { serveEdge } from "../../../support/surfaces.ts";
import { notes } from "../../../fixtures/notes.ts";
import { read, watched } from "../../../support/auth-requests.ts";

const SIGN_IN = { status: 401, challenge: "Bearer" };

describe("a caller whom principal refuses", () => {
  const { kit, writes } = notes();
  const servers: Record<string, { mcp: string; close(): Promise<unknown> }> = {};
  beforeAll(async () => {
    servers.plain = await serveKit(kit);
    servers.grouped = await serveKit(kit, { tools: "grouped" });
    servers.edge = await serveEdge(kit);
  });
  afterAll(async () => void await Promise.all(Object.values(servers).map((server) => server.close())));

  for (const server of ["plain", "grouped", "edge"]) {
    for (const era of ERAS) {
      it(`gets a real 401 on connecting a ${era} client to the ${server} server`, async () => {
        for (const watch of [watched(), watched("banned")]) {
          await expect(httpClient(era, servers[server].mcp, { fetch: watch.fetch })).rejects.toThrow();
          expect(watch.refusals[0]).toEqual(SIGN_IN);
        }
      });

      it(`gets a real 401 later on, with or without progress, on a ${era} client of the ${server} server`, async () => {
        const watch = watched("ada");
        const client = await httpClient(era, servers[server].mcp, { fetch: watch.fetch });
        watch.token = "banned";
        const name = server === "grouped" ? "note" : "note_finish";
        const call = { name, arguments: { id: "n1", action: "finish" } };
        for (const params of [call, { ...call, _meta: { progressToken: 1 } }, { name: "no_such_tool" }]) {
          await expect(client.callTool(params)).rejects.toThrow();
        }
        await expect(client.listTools()).rejects.toThrow();
        await client.close();
        expect([watch.refusals, writes]).toEqual([[SIGN_IN, SIGN_IN, SIGN_IN, SIGN_IN], []]);
      });
    }
  }
});

describe("cookie identity", () => {
  const { kit, writes } = notes();
  const sessions = new Map([["s1", "ada"]]);
  let server: Awaited<ReturnType<typeof serveKit>>;
  beforeAll(async () => {
    server = await serveKit(kit, {
      auth(request) {
        const sub = sessions.get(
          /(?:^|; )session=([^;]+)/.exec(request.headers.get("cookie") ?? "")?.[1] ?? "",
        );
        return sub ? { extra: { sub } } : undefined;
      },
    });
  });
  afterAll(() => server.close());
  const cookie = "theme=dark; session=s1";
  const CALL = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "whoami" } };

  it("names the caller on HTTP and on MCP", async () => {
    expect((await read(post(`${server.api}/whoami`, {}, { cookie }))).body.data.id).toBe("ada");
    expect((await read(post(server.mcp, CALL, { cookie }))).body.result.structuredContent.data.id).toBe(
      "ada",
    );
  });

  it("is a 401 without a live session, and a bearer token is no way round it", async () => {
    for (
      const headers of [{}, { cookie: "session=gone" }, { authorization: "Bearer ada" }] as Record<
        string,
        string
      >[]
    ) {
      expect((await read(post(`${server.api}/whoami`, {}, headers))).status).toBe(401);
      expect((await read(post(server.mcp, CALL, headers))).status).toBe(401);
    }
  });

  it("can't be spent on a write by another site's page, form or link", async () => {
    const url = `${server.api}/note_finish?id=n1`;
    const responses = [
      post(url, {}, { cookie, origin: "https://other.example.com" }),
      post(url, {}, { cookie, origin: "null" }),
      post(url, "{}", { cookie, "content-type": "text/plain" }),
      fetch(url, { headers: { cookie } }),
    ];
    expect((await Promise.all(responses.map(read))).map(({ status }) => status)).toEqual([
      403,
      403,
      415,
      405,
    ]);
    expect(writes).toEqual([]);
  });
});
