import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { toAgentTools } from "@afford/chat-kit/agent";
import { createHttpFetchHandler, createHttpHandler } from "@afford/chat-kit/http";
import { registerKit } from "@afford/chat-kit/mcp";
import { manifestOf } from "@afford/chat-kit";
import { connectKit, createRemoteKit } from "@afford/chat-kit/remote";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "#testing";
import { bookings, withoutWorker } from "../../fixtures/bookings.ts";
import { notes } from "../../fixtures/notes.ts";
import { get } from "../../support/auth-requests.ts";
import { ERAS, httpClient, stdioClient } from "../../support/clients.ts";
import { bearer, INFO, post, serveKit } from "../../support/servers.ts";
import { serveTrpc } from "../../support/trpc.ts";

const WHOAMI = { name: "whoami", arguments: {} };
const HEADERS = {
  "in lower case": { authorization: "Bearer admin" },
  "in upper case": { AUTHORIZATION: "Bearer admin" },
  "in a Headers object": new Headers({ Authorization: "Bearer admin" }),
  "from a function": () => Promise.resolve({ Authorization: "Bearer admin" }),
};

describe("a remote kit's own Authorization header", () => {
  let owner: Awaited<ReturnType<typeof serveKit>>;
  const open: { close(): unknown }[] = [];
  const keep = <T extends { close(): unknown }>(one: T) => (open.push(one), one);
  const connect = (headers = HEADERS["in lower case"]) => connectKit({ baseUrl: owner.api, headers });
  beforeAll(async () => void (owner = await serveKit(notes().kit)));
  afterAll(() => owner.close());
  afterEach(async () => {
    for (const one of open.splice(0).reverse()) await one.close();
  });

  for (const [name, headers] of Object.entries(HEADERS)) {
    it(`${name} is not lent to a caller of the HTTP API, and still serves the author`, async () => {
      const remote = await connect(headers);
      const { api } = keep(await serveKit(remote));
      for (const path of ["whoami", "manifest", "manifest?all=1", "openapi.json"]) {
        expect([path, (await get(`${api}/${path}`)).status]).toEqual([path, 401]);
      }
      expect((await get(`${api}/whoami`, "ada")).body.data.id).toBe("ada");
      expect((await remote.call("whoami", {})).data.id).toBe("admin");
      expect((await remote.listFor(undefined)).map(({ name }) => name)).toContain("audit_read");
    });
  }

  it("is not lent to an MCP client, for a call or for a list", async () => {
    const { mcp } = keep(await serveKit(await connect()));
    for (const era of ERAS) await expect(httpClient(era, mcp)).rejects.toThrow();
    for (const [method, params] of [["tools/list"], ["tools/call", WHOAMI], ["resources/list"]]) {
      const response = await post(mcp, { jsonrpc: "2.0", id: 1, method, params });
      await response.text();
      expect([method, response.status]).toEqual([method, 401]);
    }
  });

  it("is not lent to read or cancel a task", async () => {
    const principal = (auth) => auth && { tenant: "acme", id: auth.token };
    const { kit, call, state } = bookings({ options: { principal } });
    await call("create");
    const { api } = keep(await serveKit(withoutWorker(kit)));
    const edge = keep(await serveKit(await connectKit({ baseUrl: api, headers: bearer("admin") })));
    let token: string | undefined = "ada";
    const send = (url, init) =>
      fetch(url, { ...init, headers: { ...Object.fromEntries(init.headers), ...bearer(token) } });
    const tasks = new TasksClientExtension();
    keep(await httpClient("modern", edge.mcp, { extensions: [tasks], fetch: send }));
    const { task } = await tasks.callTool({ name: "booking_pay", arguments: { id: "b1" } });
    token = undefined;
    await expect(tasks.get(task.taskId)).rejects.toThrow();
    await expect(tasks.cancel(task.taskId)).rejects.toThrow();
    expect(state()).toBe("sending");
  });

  it("is not lent through a wrapper, or to a caller whose credentials have no token", async () => {
    const remote = await connect();
    const call = (name, args, auth) => remote.call(name, args, { token: auth?.token });
    const listFor = (auth) => remote.listFor(auth);
    const { list, get, describe } = remote;
    for (const kit of [{ ...remote, call, listFor }, { list, get, describe, call, listFor }]) {
      for (const auth of [undefined, () => ({ extra: { sub: "ada" } })]) {
        const handler = createHttpFetchHandler(kit, { ...INFO, auth });
        for (const path of ["whoami", "manifest"]) {
          expect((await handler(new Request(`http://localhost/api/kit/${path}`))).status).toBe(401);
        }
      }
    }
  });

  it("is not lent by createHttpHandler, tRPC or agent tools that serve many callers", async () => {
    const remote = await connect();
    expect((await createHttpHandler(remote)({ capability: "whoami" })).status).toBe(401);
    const { clientFor } = keep(await serveTrpc(remote));
    await expect(clientFor().whoami.query({})).rejects.toThrow("Sign in first");
    expect((await clientFor("ada").whoami.query({})).data.id).toBe("ada");

    const whoami = (auth?) =>
      toAgentTools(remote, { auth }).find(({ name }) => name === "whoami")!.execute({}, {
        ctx: {},
        toolUseId: "t",
      });
    expect([(await whoami(() => undefined)).error, (await whoami()).data.data.id]).toEqual([
      "UNAUTHENTICATED",
      "admin",
    ]);
  });

  it("is lent by registerKit only on a transport that is not HTTP", async () => {
    const remote = await connect();
    function createServer() {
      const server = new McpServer(INFO);
      registerKit(server, remote, { lint: false });
      return server;
    }
    const handler = keep(createMcpHandler(createServer));
    for (const era of ERAS) {
      const fetch = (url, init) => handler.fetch(new Request(url, init));
      const client = keep(await httpClient(era, "http://localhost/mcp", { fetch }));
      expect((await client.callTool(WHOAMI)).structuredContent.error.code).toBe("UNAUTHENTICATED");
    }
    const [near, far] = InMemoryTransport.createLinkedPair();
    const client = keep(new Client(INFO));
    await Promise.all([keep(createServer()).connect(far), client.connect(near)]);
    expect((await client.callTool(WHOAMI)).structuredContent.data.id).toBe("admin");
  });

  it("is used by an edge on stdio", async () => {
    const env = { OWNER_URL: owner.api };
    const client = keep(await stdioClient("modern", "tests/fixtures/edge-stdio.ts", { env }));
    expect((await client.callTool(WHOAMI)).structuredContent.data.id).toBe("admin");
  });

  it("changes nothing for a local kit, whose `principal` gets no credentials", async () => {
    const seen: unknown[] = [];
    const { kit } = notes({ principal: (auth) => void seen.push(auth) });
    createRemoteKit({ manifest: manifestOf(kit), call: () => Promise.reject() });
    await get(`${keep(await serveKit(kit)).api}/whoami`);
    expect(seen).toEqual([undefined]);
  });
});
