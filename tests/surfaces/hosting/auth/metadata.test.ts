import { once } from "node:events";
import { connect } from "node:net";
import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { jwtAuth } from "@afford/chat-kit/auth";
import { kitRouter } from "@afford/chat-kit/express";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
// @ts-types="@types/express"
import express from "express";
import { httpClient } from "../../../support/clients.ts";
import { bearer, INFO, post, serve, serveKit } from "../../../support/servers.ts";
import { type Issuer, METADATA, RESOURCE, startIssuer } from "../../../support/issuer.ts";
import { notes } from "../../../fixtures/notes.ts";
import { get, guarded, read, withClock } from "../../../support/auth-requests.ts";

const WELL_KNOWN = "/.well-known/oauth-protected-resource";
const ORIGIN = "https://api.example.com";
const PING = { jsonrpc: "2.0", id: 1, method: "ping" };

describe("a protected resource", () => {
  let issuer: Issuer;
  const servers: { close(): Promise<void> }[] = [];
  const kept = <T extends typeof servers[0]>(server: T) => (servers.push(server), server);
  beforeAll(async () => void (issuer = kept(await startIssuer())));
  afterAll(async () => void await Promise.all(servers.map((server) => server.close())));
  const auth = (resource: Parameters<typeof jwtAuth>[0]["resource"] = RESOURCE) =>
    jwtAuth({ issuer: issuer.url, resource });

  it("has its metadata at the path-inserted address, on Express and on both fetch handlers", async () => {
    const { url } = kept(await serveKit(notes().kit, { auth: auth() }));
    const mcp = createMcpFetchHandler(notes().kit, { ...INFO, auth: auth() });
    const path = `${WELL_KNOWN}/mcp`;
    for (const response of [fetch(url + path), mcp(new Request(url + path)), guarded(issuer).send(path)]) {
      expect((await read(response)).body).toEqual({
        resource: RESOURCE,
        authorization_servers: [issuer.url],
        bearer_methods_supported: ["header"],
      });
    }
    for (
      const other of [WELL_KNOWN, `${WELL_KNOWN}/other`, `${WELL_KNOWN}mcp`, "/.well-known/security.txt"]
    ) {
      expect((await get(url + other)).status).toBe(404);
    }
  });

  it("at a bare origin has no trailing slash in its name or its metadata's address", async () => {
    const { send, whoami } = guarded(issuer, { resource: `${ORIGIN}/` });
    expect((await read(send(WELL_KNOWN))).body.resource).toBe(ORIGIN);
    expect((await whoami()).challenge).toBe(`Bearer resource_metadata="${ORIGIN}${WELL_KNOWN}"`);
  });

  it("tells clients which scopes to begin with", async () => {
    const { send, whoami, status } = guarded(issuer, { scopes: ["a", "b"] });
    expect((await read(send(`${WELL_KNOWN}/mcp`))).body.scopes_supported).toEqual(["a", "b"]);
    expect((await whoami()).challenge).toBe(`Bearer scope="a b", resource_metadata="${METADATA}"`);
    expect(await status(issuer.token({ scope: "a" }))).toBe(200);
  });

  it("lets a page on any origin read its metadata", async () => {
    for (const [method, status] of [["OPTIONS", 204], ["GET", 200], ["HEAD", 200]] as const) {
      const response = await guarded(issuer).send(`${WELL_KNOWN}/mcp`, {
        method,
        headers: { origin: "https://app.example.com" },
      });
      const allowed = ["origin", "headers"].map((name) =>
        response.headers.get(`access-control-allow-${name}`)
      );
      expect([response.status, ...allowed]).toEqual([status, "*", "*"]);
    }
  });

  it("takes one token for MCP and for HTTP, and guards every route of both", async () => {
    const { mcp, api } = kept(await serveKit(notes().kit, { auth: auth() }));
    const token = await issuer.token();
    const client = await httpClient("modern", mcp, { token });
    const result = await client.callTool({ name: "whoami" }).finally(() => client.close());
    expect(result.structuredContent).toMatchObject({ data: { id: "ada" } });
    const refused = { status: 401, challenge: `Bearer resource_metadata="${METADATA}"` };
    for (const path of ["whoami", "manifest", "manifest?all=1", "openapi.json"]) {
      expect((await get(`${api}/${path}`, token)).status).toBe(200);
      expect(await get(`${api}/${path}`)).toMatchObject(refused);
    }
    expect(await read(post(mcp, PING))).toMatchObject(refused);
    expect(await get(mcp)).toMatchObject(refused);
  });

  it("takes nothing from the Host header", async () => {
    const handler = createMcpFetchHandler(notes().kit, { ...INFO, auth: auth(), allowedHosts: ["*"] });
    const token = await issuer.token({ aud: "https://other.example.com/mcp" });
    const headers = { host: "other.example.com", "x-forwarded-host": "other.example.com", ...bearer(token) };
    const send = (path: string) =>
      read(handler(new Request(`https://other.example.com${path}`, { headers })));
    expect((await send("/mcp")).challenge).toBe(
      `Bearer error="invalid_token", resource_metadata="${METADATA}"`,
    );
    expect((await send(`${WELL_KNOWN}/mcp`)).body.resource).toBe(RESOURCE);
  });

  it("under an Express prefix has its metadata served by one more route, beside another kit's", async () => {
    const app = express();
    for (const version of ["v1", "v2"]) {
      const router = kitRouter(notes().kit, { ...INFO, auth: auth(`${ORIGIN}/${version}/mcp`) });
      app.use(`/${version}`, router).all("/.well-known/*path", router);
    }
    const { url } = kept(await serve(app));
    for (const version of ["v1", "v2"]) {
      expect((await read(post(`${url}/${version}/mcp`, PING))).challenge).toContain(
        `${WELL_KNOWN}/${version}/mcp"`,
      );
      expect((await get(`${url}${WELL_KNOWN}/${version}/mcp`)).body.resource).toBe(
        `${ORIGIN}/${version}/mcp`,
      );
    }
    expect((await read(post(`${url}/mcp`, PING))).status).toBe(404);
  });

  describe("for each tenant", () => {
    const resourceOf = (tenant: string) => `${ORIGIN}/${tenant}/mcp`;
    async function tenants() {
      const router = kitRouter(notes().kit, {
        ...INFO,
        auth: auth((request) => {
          const [, tenant] = new URL(request.url).pathname.split("/");
          return Promise.resolve(["acme", "globex"].includes(tenant) ? resourceOf(tenant) : undefined);
        }),
      });
      return kept(await serve(express().all("/.well-known/*path", router).use("/:tenant", router))).url;
    }

    it("has its own metadata, which its challenge points to", async () => {
      const url = await tenants();
      for (const tenant of ["acme", "globex"]) {
        const path = `${WELL_KNOWN}/${tenant}/mcp`;
        expect((await get(`${url}/${tenant}/api/kit/whoami`)).challenge).toBe(
          `Bearer resource_metadata="${ORIGIN}${path}"`,
        );
        expect((await get(url + path)).body.resource).toBe(resourceOf(tenant));
      }
      expect((await get(`${url}${WELL_KNOWN}/acme/other`)).status).toBe(404);
    });

    it("refuses another tenant's token", async () => {
      const [url, token] = [await tenants(), await issuer.token({ aud: resourceOf("acme") })];
      expect((await get(`${url}/acme/api/kit/whoami`, token)).body.data.resource).toBe(resourceOf("acme"));
      expect((await read(post(`${url}/acme/mcp`, PING, bearer(token)))).status).toBe(200);
      expect((await get(`${url}/globex/api/kit/whoami`, token)).status).toBe(401);
      expect((await read(post(`${url}/globex/mcp`, PING, bearer(token)))).status).toBe(401);
    });

    it("can't be reached with another's token through dots in a path", async () => {
      const [url, token] = [await tenants(), await issuer.token({ aud: resourceOf("globex") })];
      // Over a socket, since `fetch` would resolve the dots itself.
      async function statusOf(path: string) {
        const socket = connect(Number(new URL(url).port), "127.0.0.1");
        socket.write(`GET ${path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${token}\r\n\r\n`);
        const [reply] = await once(socket, "data").finally(() => socket.destroy());
        return Number(String(reply).split(" ")[1]);
      }
      expect(await statusOf("/globex/api/kit/notes/n1")).toBe(200);
      for (const up of ["..\\", "%2e%2E\\", "../"]) {
        expect([400, 401, 404]).toContain(await statusOf(`/acme/api/kit/notes/${up.repeat(4)}globex`));
      }
    });

    it("is a 404 where there is no such tenant", async () => {
      const [url, token] = [await tenants(), await issuer.token({ aud: resourceOf("nobody") })];
      for (const path of ["/nobody/api/kit/whoami", "/nobody/mcp", `${WELL_KNOWN}/nobody/mcp`]) {
        expect(await get(url + path, token)).toMatchObject({ status: 404, challenge: null });
      }
    });

    it("may be looked up by its host name", async () => {
      const known = new Map([["acme.example.com", "https://acme.example.com/mcp"]]);
      const handler = createMcpFetchHandler(notes().kit, {
        ...INFO,
        auth: auth(({ url }) => known.get(new URL(url).host)),
      });
      const ask = (host: string) => read(handler(new Request(`https://${host}${WELL_KNOWN}/mcp`)));
      expect((await ask("acme.example.com")).body.resource).toBe("https://acme.example.com/mcp");
      expect((await ask("other.example.com")).status).toBe(404);
    });

    it("fails closed, and keeps the cause to the log, when the function throws or gives no URL", () =>
      withClock(async (_, logged) => {
        for (const resource of [() => Promise.reject(new Error("hunter2")), () => "hunter2"]) {
          const { status, body } = await guarded(issuer, { resource }).whoami(
            issuer.token({ aud: "hunter2" }),
          );
          expect(status).toBe(500);
          expect(JSON.stringify(body)).not.toContain("hunter2");
          expect(logged.pop()).toContain("hunter2");
        }
      }));
  });
});
