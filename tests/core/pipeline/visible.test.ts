import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { manifestOf } from "@afford/chat-kit";
import { toAgentTools, toAiSdkTools } from "@afford/chat-kit/agent";
import { registerKit } from "@afford/chat-kit/mcp";
import { createRemoteKit, httpKitCall } from "@afford/chat-kit/remote";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { ERAS, httpClient } from "../../support/clients.ts";
import { refusal } from "../../support/promises.ts";
import { seeded } from "../../support/random.ts";
import { bearer, INFO, post, serveKit } from "../../support/servers.ts";
import { serveEdge, SURFACES } from "../../support/surfaces.ts";
import { notes } from "../../fixtures/notes.ts";
import { get, read } from "../../support/auth-requests.ts";

/** Which of the three capabilities for "admin" an answer gives away, anywhere in it. */
const secretsIn = (answer: unknown) =>
  ["shred", "audit", "new note"].filter((word) => JSON.stringify(answer).toLowerCase().includes(word));
const ALL = ["shred", "audit", "new note"];
const N1 = { id: "n1" };
const namesOf = (list: { name: string }[]) => list.map(({ name }) => name);

describe("what visible hides is in no next action or suggestion, and refuses calls", () => {
  for (const [name, open] of Object.entries(SURFACES)) {
    it(name, async () => {
      const { kit, writes } = notes();
      const surface = await open(kit);
      const calls = [["note_get", N1], ["note_list", {}], ["note_finish", { id: "old" }], [
        "whoami",
        {},
      ]] as const;
      // Agent tools and tRPC have nothing of an unknown name to call.
      const misspelt = /tools$|^tRPC/.test(name) ? [] : [["note_shrad", N1] as const];
      try {
        for (const [capability, args] of [...calls, ...misspelt]) {
          expect(secretsIn(await surface.call(capability, args, "admin"))).not.toEqual([]);
          expect(secretsIn(await surface.call(capability, args, "ada"))).toEqual([]);
        }
        expect((await surface.call("note_shred", N1, "ada")).body.error.code).toBe("FORBIDDEN");
        expect(writes).toEqual([]);
        expect((await surface.call("note_shred", N1, "admin")).body.state).toBe("done");
      } finally {
        await surface.close();
      }
    });
  }
});

for (const [where, start] of [["the owner", serveKit], ["an edge", serveEdge]] as const) {
  for (const tools of ["flat", "grouped"] as const) {
    describe(`lists from ${where}, with ${tools} tools`, () => {
      const { kit, writes } = notes();
      let host: { mcp: string; api: string; close(): Promise<unknown> };
      beforeAll(async () => void (host = await start(kit, { tools })));
      afterAll(async () => void await host.close());
      const rpc = (token: string, method: string, params?: object) =>
        post(host.mcp, { jsonrpc: "2.0", id: 1, method, params }, bearer(token));

      for (const era of ERAS) {
        it(`are each ${era} client's own`, async () => {
          for (const [token, secrets] of [["admin", ALL], ["ada", []], ["admin", ALL]] as const) {
            const client = await httpClient(era, host.mcp, { token });
            const list = await client.listTools().finally(() => client.close());
            expect(secretsIn(list)).toEqual(secrets);
            if (era === "modern") expect(list).toMatchObject({ cacheScope: "private" });
          }
        });
      }

      it("are never another caller's, however requests overlap, and no cache may keep them", async () => {
        const random = seeded(6);
        await Promise.all(random.times(40, async () => {
          const token = random.pick(["admin", "ada"]);
          const path = random.pick(["manifest", "manifest?all=1", "openapi.json", undefined]);
          const response = await (path
            ? fetch(`${host.api}/${path}`, { headers: bearer(token) })
            : rpc(token, "tools/list"));
          expect(response.headers.get("cache-control")).toBe("no-store");
          expect(secretsIn(await response.json())).toEqual(token === "admin" ? ALL : []);
        }));
      });

      if (tools === "flat") return;
      it("keep hidden actions out of help, hints and next actions, and refuse them", async () => {
        const call = async (token: string, name: string, action: string) =>
          (await read(rpc(token, "tools/call", { name, arguments: { ...N1, action } }))).body.result;
        for (
          const [name, action] of [["note", "help"], ["note", "shrad"], ["note", "get"], ["audi", "read"]]
        ) {
          expect(secretsIn(await call("admin", name, action))).not.toEqual([]);
          expect(secretsIn(await call("ada", name, action))).toEqual([]);
        }
        expect((await call("ada", "audit", "help")).structuredContent.error.code).toBe("NOT_FOUND");
        expect((await call("ada", "note", "shred")).structuredContent.error.code).toBe("FORBIDDEN");
        expect(writes).toEqual([]);
      });
    });
  }
}

describe("visible", () => {
  it("is asked afresh, so that a change of role shows at once through an edge", async () => {
    let isAdmin = true;
    const { remote, close } = await serveEdge(notes({ visible: ({ tags }) => !tags || isAdmin }).kit);
    const before = await remote.listFor({ token: "ada" });
    isAdmin = false;
    const after = await remote.listFor({ token: "ada" }).finally(close);
    expect([secretsIn(before), secretsIn(after)]).toEqual([ALL, []]);
  });

  it("that throws is an error, never an empty or a whole list", async () => {
    const { kit } = notes({ visible: () => JSON.parse("hunter2"), onError() {} });
    const { api, mcp, close } = await serveEdge(kit);
    const answers = await Promise.all([
      get(`${api}/manifest`, "ada"),
      read(post(mcp, { jsonrpc: "2.0", id: 1, method: "tools/list" }, bearer("ada"))),
    ]).finally(close);
    expect(answers.map(({ status }) => status)).toEqual([500, 500]);
    expect(JSON.stringify(answers)).not.toContain("hunter2");
  });

  it("filters agent tools that are made from listFor", async () => {
    const { kit } = notes();
    const auth = { token: "ada" };
    const options = { auth, capabilities: await kit.listFor(auth) };
    const seen = ["note_finish", "note_get", "note_list", "whoami"];
    expect(namesOf(toAgentTools(kit, options)).sort()).toEqual(seen);
    expect(Object.keys(toAiSdkTools(kit, options)).sort()).toEqual(seen);
  });

  it("guards only the calls of registerKit", async () => {
    const { kit, writes } = notes();
    const [server, client] = [new McpServer(INFO), new Client(INFO)];
    registerKit(server, kit, { auth: { token: "ada" }, lint: false });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    expect(namesOf((await client.listTools()).tools)).toContain("note_shred");
    const result = await client.callTool({ name: "note_shred", arguments: N1 }).finally(() => client.close());
    expect([result.structuredContent, writes]).toMatchObject([{ error: { code: "FORBIDDEN" } }, []]);
  });

  it("guards only the calls of a remote kit with no listFor", async () => {
    const { kit, writes } = notes();
    const { api, close } = await serveKit(kit);
    const remote = createRemoteKit({ manifest: manifestOf(kit), call: httpKitCall({ baseUrl: api }) });
    const error = await refusal(remote.call("note_shred", N1, { token: "ada" })).finally(close);
    expect([error.code, writes]).toEqual(["FORBIDDEN", []]);
    expect(secretsIn(await remote.listFor({ token: "ada" }))).toEqual(ALL);
  });
});
