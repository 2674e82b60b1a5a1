// Runs the plugin of examples/fastify, which is the one that docs/guides/serving.md shows.
import { jwtAuth } from "@afford/chat-kit/auth";
import { connectKit } from "@afford/chat-kit/remote";
import Fastify from "fastify";
import { createDesk } from "../../fixtures/desk.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { bearer, INFO, post } from "../../support/servers.ts";
import { chunk, LIMIT, PROTOCOLS, rawJson, rawPost, read, sized } from "../../support/wire.ts";
import { copyExample, textOf } from "../support/examples.ts";
import { launch, NODE24 } from "../support/programs.ts";

const example = await copyExample("fastify");
afterAll(example.remove);
const { kitPlugin } = await import(example.path("src/kit-plugin.ts"));

async function serveDesk(options = {}) {
  const desk = createDesk();
  const app = Fastify({ forceCloseConnections: true });
  app.addHook("onRequest", (_request, reply, done) => (reply.header("x-own", "yes"), done()));
  app.register(kitPlugin(desk.kit, { ...INFO, ...options }));
  app.post("/echo", (request) => ({ got: request.body }));
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  return { desk, app, url, mcp: `${url}/mcp`, api: `${url}/api/kit` };
}

describe("the Fastify plugin", { timeout: 30_000 }, () => {
  let host: Awaited<ReturnType<typeof serveDesk>>;
  beforeAll(async () => void (host = await serveDesk()));
  afterAll(() => host.app.close());

  it("is the one in the docs", async () => {
    expect(await textOf("docs/guides/serving.md")).toContain(
      await textOf("examples/fastify/src/kit-plugin.ts"),
    );
  });

  it("runs in the example", async (t) => {
    const server = await launch(NODE24, [example.path("src/server.ts")], { PORT: "0" });
    t.after(server.close);
    const greet = (token?: string) =>
      read(fetch(`${server.url}/api/kit/greet?name=Ada`, { headers: bearer(token) }));
    expect((await greet("ada-token")).body.data.greeting).toBe("Hello, Ada");
    expect([(await greet()).status, (await greet("anything")).status]).toEqual([401, 401]);
  });

  for (const era of ERAS) {
    it(`sends a ${era} MCP client progress while its call runs`, async () => {
      const client = await httpClient(era, host.mcp, { token: "ann" });
      const options = { onprogress: () => host.desk.release(era) };
      const params = { name: "hold", arguments: { note: era } };
      const held = await client.callTool(params, ...era === "v1" ? [undefined, options] : [options]);
      expect(held.structuredContent.data.note).toBe(era);
      expect((await client.callTool({ name: "measure" })).structuredContent.data.caller).toBe("ann");
      await client.close();
      expect(host.desk.log).not.toContain(`aborted ${era}`);
    });
  }

  it("serves reads by GET, the OpenAPI document, and a remote kit whose keyed write is replayed", async () => {
    const measured = await read(fetch(`${host.api}/measure?text=abc`, { headers: bearer("ann") }));
    expect(measured.body.data).toMatchObject({ length: 3, caller: "ann" });
    expect((await read(fetch(`${host.api}/openapi.json`))).body.openapi).toMatch(/^3/);
    const kit = await connectKit({ baseUrl: host.api });
    const write = () => kit.call("write", { note: "once" }, { token: "ann" }, { idempotencyKey: "k" });
    expect([(await write()).replayed, (await write()).replayed]).toEqual([undefined, true]);
  });

  it("streams progress before the result, and tells the call when its reader leaves", async () => {
    const response = await post(`${host.api}/hold`, { note: "stream" }, { accept: "text/event-stream" });
    let text = "";
    for await (const part of response.body!.pipeThrough(new TextDecoderStream())) {
      if ((text += part).includes("event: progress")) break;
    }
    await host.desk.until("aborted stream");
  });

  for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
    it(`takes 4 MiB over ${protocol}, and refuses more, with a length or without`, async () => {
      const measure = url(host, "measure");
      const { json, length } = sized(LIMIT, (args) => body("measure", args));
      expect(envelope((await read(post(measure, json))).body).data.length).toBe(length);
      expect(error((await read(post(measure, `${json} `))).body).kind).toBe("body_too_large");
      const endless = await rawPost(measure, { "transfer-encoding": "chunked" }, chunk(`${json} `)).answer;
      expect([endless.status, error(endless.body).kind]).toEqual([413, "body_too_large"]);
    });

    it(`refuses a broken body, a form, and a foreign Host or Origin over ${protocol}`, async () => {
      const [write, call] = [url(host, "write"), body("write", { note: "refused" })];
      expect(error((await read(post(write, "{"))).body).kind).toBe("body_not_json");
      expect((await read(post(write, call, { "content-type": "text/plain" }))).status).toBe(415);
      for (
        const headers of [{ host: "example.com" }, { host: "not a host" }, { origin: "https://example.com" }]
      ) {
        expect((await rawJson(write, call, headers).answer).status).toBe(403);
      }
      expect(host.desk.log).not.toContain("wrote refused");
    });

    it(`tells a write over ${protocol} that its caller has left`, async () => {
      const caller = rawJson(url(host, "hold"), body("hold", { note: protocol }));
      await host.desk.until(`holding ${protocol}`);
      expect(host.desk.log).not.toContain(`aborted ${protocol}`);
      caller.hangUp();
      await host.desk.until(`aborted ${protocol}`);
    });
  }

  it("leaves the app its routes, its parser and its limit, and runs its hooks", async () => {
    expect((await read(post(`${host.url}/echo`, { a: 1 }))).body).toEqual({ got: { a: 1 } });
    const large = await rawPost(`${host.url}/echo`, { "content-length": LIMIT / 2 }).answer;
    expect(large.body.code).toBe("FST_ERR_CTP_BODY_TOO_LARGE");
    expect((await read(fetch(`${host.url}/none`))).body.message).toBe("Route GET:/none not found");
    expect((await read(fetch(`${host.api}/measure`))).headers.get("x-own")).toBe("yes");
  });

  it("challenges a caller for jwtAuth, and serves its metadata", async (t) => {
    const resource = `${host.url}/mcp`;
    const { app, url, mcp } = await serveDesk({ auth: jwtAuth({ issuer: host.url, resource }) });
    t.after(() => app.close());
    expect((await read(post(mcp, {}))).headers.get("www-authenticate")).toContain("resource_metadata");
    expect((await read(fetch(`${url}/.well-known/oauth-protected-resource/mcp`))).body.resource).toBe(
      resource,
    );
  });

  it("closes only once a write whose caller has left has ended", async () => {
    const { desk, app, api } = await serveDesk();
    const caller = rawJson(`${api}/hold`, { note: "last", ms: 100 });
    await desk.until("holding last");
    caller.hangUp();
    await app.close();
    expect(desk.log).toContain("finished last");
  });
});
