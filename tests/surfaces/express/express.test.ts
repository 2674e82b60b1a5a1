import express from "express";
import { describe, expect, it } from "#testing";
import { ERAS, httpClient } from "../../support/clients.ts";
import { bearer, post } from "../../support/servers.ts";
import { MOUNTS, onExpress, using } from "../../support/mounts.ts";
import { LIMIT, PROTOCOLS, read, sized } from "../../support/wire.ts";

const after = (...middleware) => onExpress({ before: (app) => app.use(...middleware) });
const ANY = { type: "*/*", limit: "10mb" };

const EARLIER = {
  "express.json()": express.json({ limit: "10mb" }),
  "express.text()": express.text(ANY),
  "express.raw()": express.raw(ANY),
  "express.urlencoded()": express.urlencoded(),
  "a middleware that pauses the body": (request, _response, next) => (request.pause(), setTimeout(next)),
  "a middleware that sets its encoding": (request, _response, next) => (request.setEncoding("utf8"), next()),
};

for (const [name, middleware] of Object.entries(EARLIER)) {
  describe(`the router after ${name}`, () => {
    for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
      it(`serves ${protocol} up to the limit, and refuses the rest in JSON`, () =>
        using(after(middleware)(), async (server) => {
          const measure = (sent: unknown) => read(post(url(server, "measure"), sent));
          const call = (args?: unknown) => body("measure", args);
          expect(envelope((await measure(call({ text: "a€b" }))).body).data.end).toBe("a€b");
          expect(envelope((await measure(call())).body).data.length).toBe(0);
          const { json, length } = sized(LIMIT, call);
          expect(envelope((await measure(json)).body).data.length).toBe(length);
          expect(error((await measure(`${json} `)).body).kind).toBe("body_too_large");
          expect(error((await measure("{")).body).kind).toBe("body_not_json");
          const deep = JSON.stringify(call({ tree: 0 })).replace(
            ":0",
            `:${"[".repeat(1e4)}${"]".repeat(1e4)}`,
          );
          expect(error((await measure(deep)).body).code).toBe("INVALID_INPUT");
        }));
    }

    it("makes no write for a form", () =>
      using(after(middleware)(), async ({ api, log }) => {
        const form = { method: "POST", body: new URLSearchParams({ note: "a" }) };
        expect((await read(fetch(`${api}/write`, form))).status).toBe(415);
        expect(log).toEqual([]);
      }));
  });
}

describe("an earlier parser's refusal", () => {
  it("says how to get past the parser's own limit", () =>
    using(after(express.json())(), async ({ api }) => {
      const { status, body } = await read(post(`${api}/measure`, sized(200_000).json));
      expect(status).toBe(413);
      expect(body.error.message).toMatch(/102400 bytes.*mount kitRouter before it/);
    }));

  it("is JSON for a charset or an encoding that the parser lacks", () =>
    using(after(express.json())(), async ({ api }) => {
      for (
        const headers of [{ "content-type": "application/json; charset=latin1" }, { "content-encoding": "x" }]
      ) {
        const { status, body } = await read(post(`${api}/measure`, {}, headers));
        expect([status, body.error.kind]).toEqual([415, "body_media_type"]);
      }
    }));

  it("can be read by an allowed page", () =>
    using(after(express.json())({ cors: true }), async ({ api }) => {
      const { status, headers } = await read(
        post(`${api}/measure`, "{", { origin: "http://localhost:5173" }),
      );
      expect([status, headers.get("access-control-allow-origin")]).toEqual([400, "http://localhost:5173"]);
    }));
});

describe("the rest of the app", () => {
  const crowded = onExpress({
    before: (app) =>
      app.use((request, response, next) => {
        response.set({ "x-app": "kept", vary: "cookie" });
        request.user = "from the session";
        next(request.headers["x-fail"] && new Error("the app's guard"));
      }, express.json()),
    after: (app) =>
      app.use(
        express.text(),
        (request, response) => response.json({ own: request.path, body: request.body }),
        (error, _request, response, _next) => response.status(418).json({ own: error.type ?? error.message }),
      ),
  });

  it("keeps its routes and their bodies, with no check of Origin", () =>
    using(crowded(), async ({ url }) => {
      for (const path of ["/", "/mcpx", "/mcp/other", "/api/kitchen", "/.well-known/security.txt"]) {
        const headers = { "content-type": "text/plain", origin: "https://example.org" };
        expect((await read(post(url + path, "words", headers))).body).toEqual({ own: path, body: "words" });
      }
    }));

  it("keeps its errors, and its guards still stop a call", () =>
    using(crowded(), async ({ url, api, log }) => {
      expect((await read(post(`${url}/other`, "{"))).body).toEqual({ own: "entity.parse.failed" });
      expect((await read(post(`${api}/write`, {}, { "x-fail": "1" }))).body).toEqual({
        own: "the app's guard",
      });
      expect(log).toEqual([]);
    }));

  it("keeps the headers that it has set", () =>
    using(crowded({ cors: true }), async ({ api }) => {
      const { headers } = await read(post(`${api}/measure`));
      expect([headers.get("x-app"), headers.get("vary")]).toEqual(["kept", "cookie, origin"]);
    }));

  it("lends auth its own request", () =>
    using(crowded({ auth: (_request, req) => ({ token: req.user }) }), async ({ api }) => {
      expect((await read(post(`${api}/measure`))).body.data.caller).toBe("from the session");
    }));
});

describe("the router's paths", () => {
  it("are under the prefix that it is mounted at, which auth sees too", () =>
    using(
      onExpress({ prefix: "/v1/acme" })({ auth: ({ url }) => ({ token: url }) }),
      async ({ url, api }) => {
        expect((await read(post(`${api}/measure?text=a`))).body.data.caller).toBe(`${api}/measure?text=a`);
        const outside = await post(`${url}/api/kit/measure`);
        expect([outside.status, await outside.text()]).toEqual([404, expect.stringContaining("Cannot POST")]);
      },
    ));

  it("can be moved, however their slashes are written", async () => {
    for (const [mcpPath, basePath] of [["/tools", "/v2"], ["tools/", "v2/"]]) {
      await using(onExpress()({ mcpPath, basePath }), async ({ url }) => {
        const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
        for (const path of ["/tools", "/tools/", "/tools?a=1"]) {
          expect((await read(post(url + path, ping))).body.result).toEqual({});
        }
        expect((await read(post(`${url}/v2/measure`))).status).toBe(200);
      });
    }
  });
});

describe("an MCP client", () => {
  const mounts = [
    ...MOUNTS,
    ["Express after a parser", after(express.json())],
    ["Express under a prefix", onExpress({ prefix: "/v1" })],
  ] as const;
  for (const [name, mount] of mounts) {
    it(`of each era is served by ${name}, as the holder of its bearer token`, () =>
      using(mount(), async ({ mcp, api }) => {
        for (const era of ERAS) {
          const client = await httpClient(era, mcp, { token: era });
          expect((await client.callTool({ name: "measure" })).structuredContent.data.caller).toBe(era);
          await client.close();
        }
        expect((await read(post(`${api}/measure`, {}, bearer("t")))).body.data.caller).toBe("t");
      }));
  }
});
