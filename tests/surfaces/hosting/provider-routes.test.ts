import { ChatKitError } from "@afford/chat-kit";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { describe, expect, it } from "#testing";
import express from "express";
import { createDesk } from "../../fixtures/desk.ts";
import { onExpress, onFetch, using } from "../../support/mounts.ts";
import { INFO, post } from "../../support/servers.ts";
import { read, toolCall } from "../../support/wire.ts";

const COOKIES = ["session=1; Expires=Wed, 01 Jan 2098 00:00:00 GMT", "state=2; HttpOnly"];
const FORM = "grant_type=code&resource=a&resource=b&name=%C3%A9+%26";

async function routes(request: Request) {
  const { pathname } = new URL(request.url);
  const headers = COOKIES.map((cookie) => ["set-cookie", cookie]);
  if (pathname === "/oauth/login") {
    return new Response(null, { status: 302, headers: [...headers, ["location", "/next"]] });
  }
  if (pathname === "/oauth/gone") return new Response("No such client", { status: 404 });
  if (!/^\/(oauth|\.well-known)\/echo$/.test(pathname)) return undefined;
  return Response.json({ body: await request.text(), cookie: request.headers.get("cookie") }, { headers });
}

const providerWith = (routes) => ({ auth: { authenticate: () => ({ token: "ada" }), routes } });
const echoing = (app) =>
  app.use(express.text({ type: "*/*" }), (request, response) => response.send(`app: ${request.body}`));

const SERVERS = {
  Express: onExpress(),
  "Express, after its parsers": onExpress({ before: (app) => app.use(express.json(), express.urlencoded()) }),
  "Express, after a raw parser": onExpress({ before: (app) => app.use(express.raw({ type: "*/*" })) }),
  "the fetch handlers": onFetch,
};

describe("an auth provider's routes", () => {
  for (const [where, mount] of Object.entries(SERVERS)) {
    it(`get bodies and cookies on their own paths, and set each cookie, on ${where}`, () =>
      using(mount(providerWith(routes)), async ({ url, mcp }) => {
        const bodies = [["application/json", '{"name":"é"}'], ["application/x-www-form-urlencoded", FORM]];
        for (const [type, body] of bodies) {
          for (const path of ["/oauth/echo", "/.well-known/echo"]) {
            const response = await post(url + path, body, { "content-type": type, cookie: "a=1" });
            expect([await response.json(), response.headers.getSetCookie()]).toEqual([
              { body, cookie: "a=1" },
              COOKIES,
            ]);
          }
        }
        const { status, headers } = await fetch(`${url}/oauth/login`, { redirect: "manual" });
        expect([status, headers.get("location"), headers.getSetCookie()]).toEqual([302, "/next", COOKIES]);
        expect(await (await fetch(`${url}/oauth/gone`)).text()).toBe("No such client");
        expect((await (await post(mcp, toolCall("write", { note: "a" }))).json()).result.isError)
          .toBeUndefined();
      }));
  }

  it("keep a cookie that the app has set, and read no more than 4 MiB", () => {
    const before = (app) => app.use((_, response, next) => (response.cookie("own", "0"), next()));
    return using(onExpress({ before })(providerWith(routes)), async ({ url }) => {
      expect((await fetch(`${url}/oauth/echo`)).headers.getSetCookie()).toEqual([
        "own=0; Path=/",
        ...COOKIES,
      ]);
      expect((await post(`${url}/oauth/echo`, "a".repeat(4 * 2 ** 20 + 1))).status).toBe(413);
    });
  });

  it("take neither the app's requests nor MCP's", async () => {
    await using(onExpress({ after: echoing })(providerWith(routes)), async ({ url }) => {
      expect(await (await post(`${url}/page`, "whole")).text()).toBe("app: whole");
    });
    const handler = createMcpFetchHandler(createDesk().kit, { ...INFO, ...providerWith(routes) });
    const body = JSON.stringify(toolCall("write", { note: "a" }));
    const response = await handler(
      new Request("http://localhost/", {
        method: "POST",
        body,
        headers: { "content-type": "application/json" },
      }),
    );
    expect((await response.json()).result.structuredContent.data.note).toBe("a");
  });

  for (const [where, mount] of Object.entries({ Express: onExpress(), "the fetch handlers": onFetch })) {
    it(`fail only the request for which they throw, on ${where}`, () => {
      let calls = 0;
      const downOnce = (request: Request) =>
        ++calls === 1
          ? Promise.reject(new ChatKitError("UNAVAILABLE", "The database is down"))
          : routes(request);
      return using(mount(providerWith(downOnce)), async ({ url }) => {
        const status = async () => (await read(fetch(`${url}/oauth/echo`))).status;
        expect([await status(), await status()]).toEqual([503, 200]);
      });
    });
  }
});
