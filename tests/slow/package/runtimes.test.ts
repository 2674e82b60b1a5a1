import { setTimeout as pause } from "node:timers/promises";
import { createHttpHandler, wantsWrap } from "@afford/chat-kit/http";
import { connectKit } from "@afford/chat-kit/remote";
import Fastify from "fastify";
import { Miniflare } from "miniflare";
import { createDesk } from "../../fixtures/desk.ts";
import { LIMIT, PROTOCOLS, rawJson, rawPost, read, sized, toolCall } from "../../support/wire.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { ERAS, httpClient } from "../../support/clients.ts";
import { bearer, post } from "../../support/servers.ts";
import { BUN, DENO, ESBUILD, launch, needs, NODE24, run } from "../support/programs.ts";

const NATIVE = "tests/fixtures/desk-server.ts";
const HONO = "tests/slow/support/hono-server.ts";

/** Bundles as Wrangler does, but with nothing of Node to fall back on. workerd itself forbids eval. */
async function startWorker() {
  const flags = ["--bundle", "--format=esm", "--platform=browser", "--conditions=workerd,worker"];
  const { stdout: contents } = await run(ESBUILD, ["tests/slow/support/worker.ts", ...flags]);
  const miniflare = new Miniflare({
    host: "127.0.0.1",
    port: 0,
    cf: false, // or it fetches sample data from Cloudflare
    enableDevRegistry: false,
    workers: [{
      config: {
        name: "desk",
        compatibilityDate: "2025-09-01",
        compatibilityFlags: ["enable_request_signal"],
        manifest: { mainModule: "worker.js", modules: { "worker.js": { type: "esm", contents } } },
      },
    }],
  });
  const { origin } = await miniflare.ready.catch((error) =>
    miniflare.dispose().finally(() => Promise.reject(error))
  );
  return { url: origin, close: () => miniflare.dispose() };
}

const RUNTIMES = [
  { name: "Deno.serve", program: DENO, start: () => launch(DENO, ["run", "-q", "--allow-net", NATIVE]) },
  { name: "Bun.serve", program: BUN, start: () => launch(BUN, ["--no-install", NATIVE]) },
  { name: "Hono on Node", program: NODE24, start: () => launch(NODE24, [HONO]) },
  { name: "Hono on Bun", program: BUN, start: () => launch(BUN, ["--no-install", HONO]) },
  { name: "workerd", program: ESBUILD, start: startWorker },
];

describe("the fetch handlers", { concurrency: true, timeout: 90_000 }, () => {
  for (const { name, program, start } of RUNTIMES) {
    describe(`under ${name}`, needs(program), () => {
      let host: { url: string; mcp: string; api: string; close(): Promise<unknown> };
      beforeAll(async () => {
        const server = await start();
        host = { ...server, mcp: `${server.url}/mcp`, api: `${server.url}/api/kit` };
      });
      afterAll(() => host?.close());

      /** The desk's history, once it has a line. The desk is in another process, so it has to be asked. */
      async function until(line: string) {
        for (;; await pause(20)) {
          const { data } = (await read(fetch(`${host.api}/history`))).body;
          if (data.includes(line)) return data;
        }
      }

      async function leave(note: string, ...request: Parameters<typeof rawJson>) {
        const caller = rawJson(...request);
        await until(`holding ${note}`);
        // workerd notices a reset, but not a connection that is only closed.
        caller.hangUp("resetAndDestroy");
        expect(await until(`finished ${note}`)).toContain(`aborted ${note}`);
      }

      for (const era of ERAS) {
        it(`serve a ${era} MCP client: tools, progress and a refusal`, async () => {
          const client = await httpClient(era, host.mcp, { token: "ann" });
          const reports: string[] = [];
          const options = { onprogress: ({ message }) => reports.push(message) };
          const params = { name: "hold", arguments: { note: era, ms: 100 } };
          const held = await client.callTool(params, ...era === "v1" ? [undefined, options] : [options]);
          expect([held.structuredContent.data.note, reports]).toEqual([era, ["holding"]]);
          expect((await client.callTool({ name: "measure" })).structuredContent.data.caller).toBe("ann");
          expect((await client.callTool({ name: "hold" })).structuredContent.error.code).toBe(
            "INVALID_INPUT",
          );
          await client.close();
        });
      }

      it("serve a remote kit, and replay a keyed write", async () => {
        const kit = await connectKit({ baseUrl: host.api });
        const write = () => kit.call("write", { note: "once" }, { token: "ann" }, { idempotencyKey: "k" });
        expect([(await write()).replayed, (await write()).replayed]).toEqual([undefined, true]);
        const { data } = await kit.call("history", {});
        expect(data.filter((line) => line.endsWith(" once"))).toEqual(["wrote once"]);
      });

      it("stream progress and then the result", async () => {
        const response = await post(`${host.api}/hold`, { note: "s", ms: 1 }, {
          accept: "text/event-stream",
        });
        expect((await response.text()).match(/^event: .*/gm)).toEqual(["event: progress", "event: result"]);
      });

      it("run a streaming write to its end when its caller leaves", () =>
        leave("stream", `${host.api}/hold`, { note: "stream" }, { accept: "text/event-stream" }));

      for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
        it(`take 4 MiB over ${protocol}, and refuse more, a broken body and a foreign Host`, async () => {
          const measure = url(host, "measure");
          const { json, length } = sized(LIMIT, (args) => body("measure", args));
          expect(envelope((await read(post(measure, json))).body).data.length).toBe(length);
          // workerd closes a connection whose body is unread, which a client that is still sending may see first.
          const oversize = name === "workerd"
            ? rawPost(measure, { "content-length": LIMIT + 1 }).answer
            : read(post(measure, `${json} `));
          expect(error((await oversize).body).kind).toBe("body_too_large");
          expect(error((await read(post(measure, "{"))).body).kind).toBe("body_not_json");
          const foreign = await rawJson(measure, body("measure", {}), { host: "example.com" }).answer;
          expect(error(foreign.body).message).toContain("allowedHosts");
        });

        it(`tell a write over ${protocol} that its caller has left, and run it to its end`, () =>
          leave(protocol, url(host, "hold"), body("hold", { note: protocol })));
      }

      if (program === BUN) {
        // Bun looks at its 10 s limit every 4 s. It applies it to streams, and to requests that have no body.
        it("answer calls that are quiet for longer than the idle limit", async () => {
          const args = { note: "quiet", ms: 14_500 };
          const replies = [
            fetch(`${host.api}/hold?${new URLSearchParams(args)}`, { method: "POST" }),
            post(`${host.api}/hold`, args, { accept: "text/event-stream" }),
            post(host.mcp, toolCall("hold", args)),
          ];
          const texts = await Promise.all(replies.map(async (reply) => (await reply).text()));
          for (const text of texts) expect(text).toContain('"note":"quiet"');
        });
      }

      if (name !== "workerd") return;
      it("hand a record's lock from one request to another, and pay once", async () => {
        const pay = () => read(post(`${host.url}/bills/bill_pay`, { id: "b1" }));
        const answers = await Promise.all([pay(), pay(), pay()]);
        expect(answers.map(({ body }) => body.error?.code ?? body.state).sort())
          .toEqual(["ILLEGAL_TRANSITION", "ILLEGAL_TRANSITION", "paid"]);
        expect((await read(fetch(`${host.url}/bills/bill_get?id=b1`))).body.data.payments).toBe(1);
      });

      it("run the paid record's timers, also one that comes due after its request has ended", async () => {
        const receipts = async () =>
          (await read(fetch(`${host.url}/bills/bill_get?id=b1`))).body.data.receipts;
        while (await receipts() < 2) await pause(20);
        expect(await receipts()).toBe(2);
      });
    });
  }
});

describe("createHttpHandler under Fastify", () => {
  const desk = createDesk();
  const handle = createHttpHandler(desk.kit);
  const app = Fastify({ bodyLimit: LIMIT });
  app.removeContentTypeParser("text/plain");
  app.post("/api/kit/:capability", async (request, reply) => {
    const { status, body, etag } = await handle({
      capability: request.params.capability,
      args: request.body,
      auth: { token: request.headers.authorization?.replace(/^Bearer /i, "") },
      wrap: wantsWrap(request.headers),
      idempotencyKey: request.headers["idempotency-key"],
      ifMatch: request.headers["if-match"],
    });
    if (etag) reply.header("etag", etag);
    return reply.code(status).send(body);
  });
  let api: string;
  beforeAll(async () => void (api = `${await app.listen({ host: "127.0.0.1", port: 0 })}/api/kit`));
  afterAll(() => app.close());

  it("answers with envelopes, wrapped when asked", async () => {
    expect((await read(post(`${api}/measure`, {}, bearer("ann")))).body.data.caller).toBe("ann");
    const { body } = await read(post(`${api}/measure`, { text: "abc" }, { "x-kit-wrap": "1" }));
    expect(body).toMatchObject({ envelope: { data: { length: 3 } }, text: expect.stringContaining("abc") });
  });

  it("gives each refusal its status", async () => {
    const answers = [await read(post(`${api}/hold`, {})), await read(post(`${api}/none`, {}))];
    expect(answers.map(({ status, body }) => [status, body.error.code]))
      .toEqual([[400, "INVALID_INPUT"], [404, "NOT_FOUND"]]);
  });

  it("is not reached by a form's post", async () => {
    expect((await read(post(`${api}/write`, {}, { "content-type": "text/plain" }))).status).toBe(415);
  });

  it("makes a keyed write once", async () => {
    const write = () => read(post(`${api}/write`, {}, { "idempotency-key": "k" }));
    await Promise.all([write(), write()]);
    expect(desk.log).toEqual(["wrote blank"]);
  });
});
