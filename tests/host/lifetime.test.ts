import { once } from "node:events";
import { createKitApp } from "@afford/chat-kit/express";
import { describe, expect, it } from "#testing";
import { ERAS, httpClient } from "../support/clients.ts";
import { gate } from "../support/promises.ts";
import { INFO, post } from "../support/servers.ts";
import { createDesk } from "../fixtures/desk.ts";
import { MOUNTS, using } from "../support/mounts.ts";
import { PROTOCOLS, rawJson, rawPost, read } from "../support/wire.ts";

const A = { note: "a" };

for (const [name, mount] of MOUNTS) {
  describe(`a caller who leaves ${name}`, () => {
    for (const { protocol, url, body } of PROTOCOLS) {
      it(`aborts the signal of a call over ${protocol}, which runs to its end`, () =>
        using(mount(), async (host) => {
          const caller = rawJson(url(host, "hold"), body("hold", A));
          await host.until("holding a");
          caller.hangUp();
          await host.drain();
          expect(host.log).toEqual(["holding a", "aborted a", "finished a"]);
        }));

      it(`aborts nothing after a success over ${protocol}`, async () => {
        const host = await mount();
        expect((await rawJson(url(host, "write"), body("write", A)).answer).status).toBe(200);
        await host.close();
        expect(host.log).toEqual(["wrote a"]);
      });
    }

    it("aborts the signal of a call that is streaming", () =>
      using(mount(), async (host) => {
        const caller = rawJson(`${host.api}/hold`, A, { accept: "text/event-stream" });
        await host.until("holding a");
        caller.hangUp();
        await host.drain();
        expect(host.log).toEqual(["holding a", "aborted a", "finished a"]);
      }));

    it("aborts the signal when a modern client cancels", () =>
      using(mount(), async (host) => {
        const client = await httpClient("modern", host.mcp);
        const caller = new AbortController();
        const call = client.callTool({ name: "hold", arguments: A }, { signal: caller.signal }).catch(
          () => {},
        );
        await host.until("holding a");
        caller.abort();
        await Promise.all([call, host.until("finished a")]);
        await client.close();
        expect(host.log).toContain("aborted a");
      }));

    it("with half a body sent makes no write, and does not hold up closing", async () => {
      const [asked, left] = [gate(), gate()];
      const auth = () => (asked.open(), left.opened.then(() => undefined));
      await using(mount({ auth, shutdownTimeoutMs: 600_000 }), async (host) => {
        const caller = rawPost(`${host.api}/write`, { "content-length": 100 }, '{"note":"a"}');
        await asked.opened;
        caller.hangUp();
        // By the time that another request has been answered, the server has seen the first one go.
        await read(fetch(`${host.api}/manifest`, { headers: { origin: "null" } }));
        left.open();
        await host.drain();
        expect(host.log).toEqual([]);
      });
    });
  });

  describe(`close() on ${name}`, () => {
    for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
      it(`answers a running call over ${protocol}, and refuses a new one`, () =>
        using(mount(), async (host) => {
          const running = read(post(url(host, "hold"), body("hold", A)));
          await host.until("holding a");
          const closed = host.drain().then(() => host.log.push("closed"));
          const late = await read(post(url(host, "write"), body("write", A)));
          expect([late.status, error(late.body).code]).toEqual([503, "UNAVAILABLE"]);
          host.release("a");
          expect(envelope((await running).body).data.note).toBe("a");
          await closed;
          expect(host.log).toEqual(["holding a", "release a", "finished a", "closed"]);
        }));
    }

    for (const era of ERAS) {
      it(`delivers the result of a call that streams progress to a ${era} client`, () =>
        using(mount(), async (host) => {
          const client = await httpClient(era, host.mcp);
          const progressed = gate();
          const options = { onprogress: () => progressed.open(), timeout: 5000 };
          const params = { name: "hold", arguments: A };
          const call = client.callTool(params, ...era === "v1" ? [undefined, options] : [options]);
          await progressed.opened;
          const closed = host.drain();
          host.release("a");
          expect((await call).structuredContent.data.note).toBe("a");
          await Promise.all([closed, client.close()]);
        }));
    }

    it("gives up on a call at shutdownTimeoutMs", () =>
      using(mount({ shutdownTimeoutMs: 20 }), async (host) => {
        const running = read(post(`${host.api}/hold`, A));
        await host.until("holding a");
        await host.drain();
        expect(host.log).toEqual(["holding a"]);
        host.release("a");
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
