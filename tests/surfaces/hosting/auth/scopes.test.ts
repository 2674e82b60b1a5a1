import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { createKit, defineCapability } from "@afford/chat-kit";
import { toAgentTools, toAiSdkTools } from "@afford/chat-kit/agent";
import { jwtAuth } from "@afford/chat-kit/auth";
import { createHttpFetchHandler, createHttpHandler } from "@afford/chat-kit/http";
import { connectKit } from "@afford/chat-kit/remote";
import { createTestClient } from "@afford/chat-kit/testing";
import { z } from "zod";
import { ERAS, httpClient } from "../../../support/clients.ts";
import { refusal } from "../../../support/promises.ts";
import { bearer, post, serveKit } from "../../../support/servers.ts";
import { type Issuer, METADATA, RESOURCE, startIssuer } from "../../../support/issuer.ts";
import { notes } from "../../../fixtures/notes.ts";
import { get, read, watched } from "../../../support/auth-requests.ts";

const NEEDED = ["notes:write", "notes:finish"];
const SHORTFALL = { code: "FORBIDDEN", kind: "insufficient_scope", details: { required_scopes: NEEDED } };
const STEP_UP = {
  status: 403,
  challenge:
    `Bearer error="insufficient_scope", scope="notes:read notes:write notes:finish", resource_metadata="${METADATA}"`,
};
const N1 = { id: "n1" };

describe("a capability's scopes", () => {
  const holding = (...scopes: string[]) => ({ token: "ada", scopes });

  it("are all needed, each in full", async () => {
    const { kit, writes } = notes({ scoped: true });
    const short = [{ token: "ada" }, holding("notes:write"), holding("notes"), {
      token: "ada",
      scopes: NEEDED.join(" ") as never,
    }];
    for (const auth of short) {
      expect((await refusal(kit.call("note_finish", N1, auth))).toJSON().error).toMatchObject(SHORTFALL);
    }
    expect(writes).toEqual([]);
    expect((await kit.call("note_finish", N1, holding(...NEEDED))).state).toBe("done");
  });

  it("keep it out of next actions, but in the list, so that a client can step up to it", async () => {
    const { kit } = notes({ scoped: true });
    expect((await kit.call("note_get", N1, holding("notes:read"))).allowed_next_actions).toEqual([]);
    expect((await kit.call("note_get", N1, holding("notes:read", ...NEEDED))).allowed_next_actions)
      .toMatchObject([{ capability: "note_finish" }]);
    expect((await kit.listFor(holding())).find(({ name }) => name === "note_finish")?.scopes).toEqual(NEEDED);
  });

  it("are not told to a caller from whom it is hidden", async () => {
    const error = await refusal(notes({ scoped: true }).kit.call("note_shred", N1, holding()));
    expect([error.code, error.kind, error.details]).toEqual(["FORBIDDEN", undefined, undefined]);
  });

  it("hold for agent tools, the plain HTTP handler, and MCP without HTTP", async () => {
    const { kit, writes } = notes({ scoped: true });
    const auth = holding("notes:read");
    const client = await createTestClient(kit, { auth });
    const answer = await createHttpHandler(kit)({ capability: "note_finish", args: N1, auth });
    const agentTool = toAgentTools(kit, { auth }).find(({ name }) => name === "note_finish")!;
    const bodies = [
      answer.body,
      (await client.call("note_finish", N1).finally(client.close)).structuredContent,
      (await agentTool.execute(N1, { ctx: {}, toolUseId: "t" })).data,
      (await toAiSdkTools(kit, { auth }).note_finish.execute(N1, { toolCallId: "t" })).data,
    ];
    for (const body of bodies) expect(body).toMatchObject({ error: SHORTFALL });
    expect([answer.status, writes]).toEqual([403, []]);
  });

  it("get a plain challenge from an auth function", async () => {
    const { api, close } = await serveKit(notes({ scoped: true }).kit, { auth: () => holding() });
    expect(await read(post(`${api}/note_finish`, N1)).finally(close)).toMatchObject({
      status: 403,
      challenge: 'Bearer error="insufficient_scope", scope="notes:write notes:finish"',
    });
  });
});

describe("behind jwtAuth", () => {
  const { kit, writes } = notes({ scoped: true });
  const servers: Record<string, Awaited<ReturnType<typeof serveKit>>> = {};
  let issuer: Issuer;
  let reader: string;
  let writer: string;
  beforeAll(async () => {
    issuer = await startIssuer();
    reader = await issuer.token({ scope: "notes:read notes:write offline_access" });
    writer = await issuer.token({ scp: NEEDED });
    const auth = jwtAuth({ issuer: issuer.url, resource: RESOURCE });
    servers.owner = await serveKit(kit, { auth, isEdge: (request) => request.headers.has("x-edge") });
    servers.grouped = await serveKit(kit, { auth, tools: "grouped" });
    servers.edge = await serveKit(
      await connectKit({ baseUrl: servers.owner.api, headers: { "x-edge": "1" } }),
      {
        auth,
      },
    );
  });
  afterAll(async () =>
    void await Promise.all([issuer, ...Object.values(servers)].map((server) => server.close()))
  );

  for (const server of ["owner", "edge"]) {
    for (const accept of ["application/json", "text/event-stream"]) {
      it(`the ${server}'s API answers a shortfall with 403 and the scopes held and needed, for ${accept}`, async () => {
        const finish = (token: string) =>
          read(post(`${servers[server].api}/note_finish`, N1, { ...bearer(token), accept }));
        writes.length = 0;
        expect(await finish(reader)).toMatchObject({ ...STEP_UP, body: { error: SHORTFALL } });
        expect(writes).toEqual([]);
        expect((await finish(writer)).status).toBe(200);
        expect(writes).toEqual(["finish"]);
      });
    }
  }

  for (const server of ["owner", "edge", "grouped"]) {
    for (const era of ERAS) {
      it(`the ${server} server tells a ${era} MCP client to step up, with or without progress`, async () => {
        const watch = watched(reader);
        const client = await httpClient(era, servers[server].mcp, { fetch: watch.fetch });
        const call = server === "grouped"
          ? { name: "note", arguments: { ...N1, action: "finish" } }
          : { name: "note_finish", arguments: N1 };
        for (const params of [call, { ...call, _meta: { progressToken: "p" } }]) {
          await expect(client.callTool(params)).rejects.toThrow();
        }
        expect(watch.refusals).toEqual([STEP_UP, STEP_UP]);
        watch.token = writer;
        expect((await client.callTool(call).finally(() => client.close())).structuredContent).toMatchObject({
          state: "done",
        });
      });
    }
  }

  it("a hidden capability is a 403 with no challenge, since no scope would help", async () => {
    expect(await read(post(`${servers.owner.api}/note_shred`, N1, bearer(reader)))).toMatchObject({
      status: 403,
      challenge: null,
    });
  });

  it("a token's odd scopes can't add to the challenge", async () => {
    const token = await issuer.token({ scp: ["notes:read", 'a",error="b', "c\r\nd", "é"] });
    expect(await read(post(`${servers.owner.api}/note_finish`, N1, bearer(token)))).toMatchObject(STEP_UP);
  });

  it("the owner checks the token that an edge passes on, whatever the edge believes", async () => {
    const remote = await connectKit({ baseUrl: servers.owner.api, headers: { "x-edge": "1" } });
    const claimed = { scopes: NEEDED, extra: { sub: "admin" } };
    expect((await refusal(remote.call("note_finish", N1, { ...claimed, token: reader }))).kind).toBe(
      "insufficient_scope",
    );
    for (const token of [undefined, await issuer.token({ aud: "https://other.example.com" })]) {
      expect((await refusal(remote.call("whoami", {}, { ...claimed, token }))).code).toBe("UNAUTHENTICATED");
    }
  });

  it("a good token whose holder principal refuses is a 401 with the metadata, at an edge too", async () => {
    for (const { api } of [servers.owner, servers.edge]) {
      expect(await get(`${api}/whoami`, await issuer.token({ sub: "banned" }))).toMatchObject({
        status: 401,
        challenge: `Bearer error="invalid_token", resource_metadata="${METADATA}"`,
      });
    }
  });
});

describe("the scopes of jwtAuth", () => {
  let issuer: Issuer;
  beforeAll(async () => void (issuer = await startIssuer()));
  afterAll(() => issuer.close());

  const asksFor = (scope: string) => ({
    status: 403,
    challenge: `Bearer error="insufficient_scope", scope="${scope}", resource_metadata="${METADATA}"`,
  });

  /** Calls a write that needs `needed`, on a server that lists `scopes`, with a token that has `scp`. */
  async function write(scopes: string[], scp: string | undefined, needed?: string[]) {
    const save = defineCapability({
      name: "save",
      title: "Save",
      scopes: needed,
      view: z.object({}),
      execute: () => ({ data: {} }),
    });
    const kit = createKit({ capabilities: [save], ctx: {}, principal: (auth) => auth?.extra?.sub });
    const auth = jwtAuth({ issuer: issuer.url, resource: RESOURCE, scopes });
    const init = { method: "POST", headers: bearer(await issuer.token({ scp })) };
    const handler = createHttpFetchHandler(kit, { auth, lint: false });
    return await read(handler(new Request("http://localhost/api/kit/save", init)));
  }

  it("refuse a token that has none of them, and say what to ask for", async () => {
    expect(await write(["read", "write"], undefined)).toMatchObject({
      ...asksFor("read write"),
      body: { error: { ...SHORTFALL, details: { required_scopes: ["read", "write"] } } },
    });
    expect(await write(["read"], "reader other/read")).toMatchObject(asksFor("reader other/read read"));
    for (const scp of ["app/read", "api://other/read", "rea", ""]) {
      expect((await write(["api://app/read", "api://app/"], scp)).status).toBe(403);
    }
    expect(await write(["api://app/read"], "write")).toMatchObject(asksFor("api://app/read"));
  });

  it("accept a token that has one, whole or after its last slash, and any token if none is listed", async () => {
    for (const scp of ["read", "write", "other api://app/write"]) {
      expect((await write(["api://app/read", "api://app/write"], scp)).status).toBe(200);
    }
    expect((await write([], undefined)).status).toBe(200);
  });

  it("let a capability name its scope in full or in short, and ask for full names", async () => {
    for (const needed of [["api://app/write"], ["write"]]) {
      expect((await write(["api://app/read"], "read write", needed)).status).toBe(200);
      expect(await write(["api://app/read"], "openid read offline_access", needed))
        .toMatchObject(asksFor("openid api://app/read api://app/write"));
    }
  });

  it("do not let a short name stand for another API's scope, or where the issuer shortens nothing", async () => {
    expect((await write(["api://app/read"], "read write", ["api://other/write"])).status).toBe(403);
    expect((await write(["files/read"], "files/read write", ["files/write"])).status).toBe(403);
  });

  it("hold for MCP too, from the first request", async () => {
    const auth = jwtAuth({ issuer: issuer.url, resource: RESOURCE, scopes: ["read"] });
    const { mcp, close } = await serveKit(notes().kit, { auth });
    const list = { jsonrpc: "2.0", id: 1, method: "tools/list" };
    expect(await read(post(mcp, list, bearer(await issuer.token()))).finally(close)).toMatchObject(
      asksFor("read"),
    );
  });
});
