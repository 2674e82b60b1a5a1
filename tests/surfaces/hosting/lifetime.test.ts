import { once } from "node:events";
import { createKitApp } from "@afford/chat-kit/express";
import { describe, expect, it } from "#testing";
import { ERAS, httpClient } from "../../support/clients.ts";
import { gate } from "../../support/promises.ts";
import { INFO, post } from "../../support/servers.ts";
import { createDesk } from "../../fixtures/desk.ts";
import { MOUNTS, using } from "../../support/mounts.ts";
import { PROTOCOLS, rawJson, rawPost, read } from "../../support/wire.ts";

const A = { note: "a" };

for (const [name, mount] of MOUNTS) {
  describe(`a caller who leaves ${name}`, () => {
    for (const { protocol, url, body } of PROTOCOLS) {
      it(`aborts the signal of a call over ${protocol}, which runs to its end`, () =>
        using(mount(), async (server) => {
          const caller = rawJson(url(server, "hold"), body("hold", A));
          await server.until("holding a");
          caller.hangUp();
          await server.drain();
          expect(server.log).toEqual(["holding a", "aborted a", "finished a"]);
        }));

      it(`aborts nothing after a success over ${protocol}`, async () => {
        const server = await mount();
        expect((await rawJson(url(server, "write"), body("write", A)).answer).status).toBe(200);
        await server.close();
        expect(server.log).toEqual(["wrote a"]);
      });
    }

    it("aborts the signal of a call that is streaming", () =>
      using(mount(), async (server) => {
        const caller = rawJson(`${server.api}/hold`, A, { accept: "text/event-stream" });
        await server.until("holding a");
        caller.hangUp();
        await server.drain();
        expect(server.log).toEqual(["holding a", "aborted a", "finished a"]);
      }));

    it("aborts the signal when a modern client cancels", () =>
      using(mount(), async (server) => {
        const client = await httpClient("modern", server.mcp);
        const caller = new AbortController();
        const call = client.callTool({ name: "hold", arguments: A }, { signal: caller.signal }).catch(
          () => {},
        );
        await server.until("holding a");
        caller.abort();
        await Promise.all([call, server.until("finished a")]);
        await client.close();
        expect(server.log).toContain("aborted a");
      }));

    it("with half a body sent makes no write, and does not hold up closing", async () => {
      const [asked, left] = [gate(), gate()];
      const auth = () => (asked.open(), left.opened.then(() => undefined));
      await using(mount({ auth, shutdownTimeoutMs: 600_000 }), async (server) => {
        const caller = rawPost(`${server.api}/write`, { "content-length": 100 }, '{"note":"a"}');
        await asked.opened;
        caller.hangUp();
        // By the time that another request has been answered, the server has seen the first one go.
        await read(fetch(`${server.api}/manifest`, { headers: { origin: "null" } }));
        left.open();
        await server.drain();
        expect(server.log).toEqual([]);
      });
    });
  });

  describe(`close() on ${name}`, () => {
    for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
      it(`answers a running call over ${protocol}, and refuses a new one`, () =>
        using(mount(), async (server) => {
          const running = read(post(url(server, "hold"), body("hold", A)));
          await server.until("holding a");
          const closed = server.drain().then(() => server.log.push("closed"));
          const late = await read(post(url(server, "write"), body("write", A)));
          expect([late.status, error(late.body).code]).toEqual([503, "UNAVAILABLE"]);
          server.release("a");
          expect(envelope((await running).body).data.note).toBe("a");
          await closed;
          expect(server.log).toEqual(["holding a", "release a", "finished a", "closed"]);
        }));
    }

    for (const era of ERAS) {
      it(`delivers the result of a call that streams progress to a ${era} client`, () =>
        using(mount(), async (server) => {
          const client = await httpClient(era, server.mcp);
          const progressed = gate();
          const options = { onprogress: () => progressed.open(), timeout: 5000 };
          const params = { name: "hold", arguments: A };
          const call = client.callTool(params, ...era === "v1" ? [undefined, options] : [options]);
          await progressed.opened;
          const closed = server.drain();
          server.release("a");
          expect((await call).structuredContent.data.note).toBe("a");
          await Promise.all([closed, client.close()]);
        }));
    }

    it("gives up on a call at shutdownTimeoutMs", () =>
      using(mount({ shutdownTimeoutMs: 20 }), async (server) => {
        const running = read(post(`${server.api}/hold`, A));
        await server.until("holding a");
        await server.drain();
        expect(server.log).toEqual(["holding a"]);
        server.release("a");
        await running;
      }));
  });
}

describe("a whole app's close()", () => {
  async function listening(options = {}) {
    const desk = createDesk();
    const app = createKitApp(desk.kit, { ...INFO, ...options });
    const server = app.listen(0, "127.0.0.1");
    await once(server, "listening");
    return { ...desk, app, api: `http://127.0.0.1:${server.address().port}/api/kit` };
  }

  it("sends a running call's whole reply, and then takes no connection", async () => {
    const { app, api, until, release } = await listening();
    const running = read(post(`${api}/hold`, { ...A, padding: 3e6 }));
    await until("holding a");
    const closed = app.close();
    release("a");
    expect((await running).body.data.padding.length).toBe(3e6);
    await closed;
    await expect(rawJson(`${api}/write`, A).answer).rejects.toMatchObject({ code: "ECONNREFUSED" });
  });

  it("drops a call that is past its time, and tells it", async () => {
    const { app, api, until } = await listening({ shutdownTimeoutMs: 20 });
    const outcome = rawJson(`${api}/hold`, A).answer.then(() => "answered", () => "dropped");
    await until("holding a");
    await app.close();
    await until("aborted a");
    expect(await outcome).toBe("dropped");
  });
});
