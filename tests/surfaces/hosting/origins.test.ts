import { describe, expect, it } from "#testing";
import { post } from "../../support/servers.ts";
import { createDesk } from "../../fixtures/desk.ts";
import { fetchHost } from "../../fixtures/desk-fetch-host.ts";
import { type Mounted, MOUNTS, using } from "../../support/mounts.ts";
import { PROTOCOLS, rawJson, read } from "../../support/wire.ts";

const APP = "https://app.example.com";
const OTHER = "https://other.example.org";

for (const [name, mount] of MOUNTS) {
  for (const { protocol, url, body, error } of PROTOCOLS) {
    const write = (server: Mounted, headers: Record<string, string>) =>
      rawJson(url(server, "write"), body("write", {}), headers).answer;

    /** Expects each value of a header to get its status, and only those that are served to write. */
    const expectStatuses = async (
      server: Mounted,
      header: string,
      statuses: Record<string, number>,
      rest = {},
    ) => {
      const seen: Record<string, number> = {};
      for (const value in statuses) seen[value] = (await write(server, { ...rest, [header]: value })).status;
      expect(seen).toEqual(statuses);
      expect(server.log.length).toBe(Object.values(statuses).filter((status) => status === 200).length);
    };

    describe(`Host and Origin for ${protocol} on ${name}`, () => {
      it("answers only to loopback names by default", () =>
        using(mount(), (server) =>
          expectStatuses(server, "host", {
            "localhost": 200,
            "LOCALHOST:3000": 200,
            "app.localhost:3000": 200,
            "[::1]:3000": 200,
            "example.com": 403,
            "localhost.example.com": 403,
            "127.0.0.1.example.com": 403,
            "notlocalhost": 403,
          })));

      it("accepts the host names that are allowed", () =>
        using(
          mount({ allowedHosts: ["API.example.com", "*.example.net", "example.org:8443"] }),
          (server) =>
            expectStatuses(server, "host", {
              "api.example.com:8080": 200,
              "a.b.example.net": 200,
              "example.org:8443": 200,
              "localhost": 200,
              "example.org:80": 403,
              "example.net": 403,
              "badexample.net": 403,
              "example.org#.example.net": 403,
            }),
        ));

      it("takes only loopback pages by default", () =>
        using(mount(), (server) =>
          expectStatuses(server, "origin", {
            [server.url]: 200,
            "http://localhost:5173": 200,
            [OTHER]: 403,
            "http://localhost.example.com": 403,
            "null": 403,
          })));

      it("takes its own and the allowed origins on a public name, and no loopback page", () =>
        using(
          mount({ allowedHosts: ["*"], allowedOrigins: [`${APP}/`, "*.example.net"] }),
          (server) =>
            expectStatuses(server, "origin", {
              "https://api.example.com": 200,
              [APP]: 200,
              "https://a.example.net:8443": 200,
              "http://app.example.com": 403,
              [`${APP}:8443`]: 403,
              "http://localhost:5173": 403,
            }, { host: "api.example.com" }),
        ));

      it("names the option to set", () =>
        using(mount(), async (server) => {
          const refusals = [
            await write(server, { host: "example.com" }),
            await write(server, { origin: OTHER }),
          ];
          expect(refusals.map((answer) => error(answer.body).message)).toEqual([
            'The host "example.com" is not allowed: add it to the allowedHosts option',
            `The origin "${OTHER}" is not allowed: add it to the allowedOrigins option`,
          ]);
        }));

      it("makes no write for a post that a page can send unasked, even with every origin allowed", () =>
        using(mount({ allowedOrigins: ["*"] }), async (server) => {
          const json = JSON.stringify(body("write", {}));
          const types = ["text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"];
          for (const type of [...types, "multipart/form-data; boundary=a"]) {
            for (const origin of [{ origin: OTHER }, {}]) {
              const answer = await read(
                post(url(server, "write"), json, { "content-type": type, ...origin }),
              );
              expect([answer.status, error(answer.body).kind]).toEqual([415, "body_media_type"]);
            }
          }
          const untyped = {
            method: "POST",
            headers: { origin: OTHER },
            body: new TextEncoder().encode(json),
          };
          expect((await read(fetch(url(server, "write"), untyped))).status).toBe(415);
          expect((await read(fetch(url(server, "write")))).status).toBe(405);
          expect(server.log).toEqual([]);
        }));
    });

    describe(`CORS for ${protocol} on ${name}`, () => {
      async function cors(server: Mounted, origin: string, init: RequestInit) {
        const headers = { "content-type": "application/json", origin, ...init.headers };
        const response = await fetch(url(server, "write"), { ...init, headers });
        await response.text();
        const entries = [...response.headers].filter(([name]) => /^access-control|^vary/.test(name));
        return {
          status: response.status,
          ...Object.fromEntries(entries.map(([name, value]) => [name.replace("access-control-", ""), value])),
        };
      }
      const preflight = { method: "OPTIONS", headers: { "access-control-request-headers": "authorization" } };
      const call = { method: "POST", body: JSON.stringify(body("write", {})) };

      it("is off until asked for", () =>
        using(mount({ allowedOrigins: [APP] }), async (server) => {
          expect(await cors(server, APP, preflight)).toEqual({ status: 405 });
          expect(await cors(server, APP, call)).toEqual({ status: 200 });
        }));

      it("lets an allowed page ask first, and read replies and refusals", () =>
        using(mount({ allowedOrigins: [APP], cors: true }), async (server) => {
          const allowed = { "allow-origin": APP, "allow-credentials": "true", vary: "origin" };
          expect(await cors(server, APP, preflight))
            .toMatchObject({ ...allowed, status: 204, "allow-headers": "authorization" });
          expect(server.log).toEqual([]);
          expect(await cors(server, APP, call)).toMatchObject({ ...allowed, status: 200 });
          expect(await cors(server, APP, { ...call, body: "{" })).toMatchObject({ ...allowed, status: 400 });
          expect(await cors(server, OTHER, preflight)).toEqual({ status: 403 });
        }));

      it("never allows cookies through a wildcard", () =>
        using(mount({ allowedOrigins: ["*"], cors: true }), async (server) => {
          const headers = await cors(server, OTHER, preflight);
          expect([headers["allow-origin"], headers["allow-credentials"]]).toEqual([OTHER, undefined]);
        }));
    });
  }
}

describe("Host and Origin options", () => {
  it("are refused at start-up unless they are lists", () => {
    expect(() => fetchHost(createDesk().kit, { allowedHosts: "example.com" }))
      .toThrow("allowedHosts must be a list of strings");
    expect(() => fetchHost(createDesk().kit, { allowedOrigins: [undefined] }))
      .toThrow("allowedOrigins must be a list of strings");
  });

  it("take a server's own origin from the URL where there is no Host, as on HTTP/2", async () => {
    const { api } = fetchHost(createDesk().kit);
    const status = async (origin: string) =>
      (await read(api(new Request(`${APP}/api/kit/measure`, { headers: { origin } })))).status;
    expect([await status(APP), await status(OTHER), await status("http://localhost")]).toEqual([
      200,
      403,
      403,
    ]);
  });
});
