import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { jwtAuth } from "@afford/chat-kit/auth";
import { base64url, SignJWT, UnsecuredJWT } from "jose";
import { seeded } from "../../../support/random.ts";
import { type Issuer, METADATA, newKey, RESOURCE, seconds, startIssuer } from "../../../support/issuer.ts";
import { guarded, read } from "../../../support/auth-requests.ts";

describe("jwtAuth's tokens", () => {
  let issuer: Issuer;
  let server: ReturnType<typeof guarded>;
  beforeAll(async () => void (server = guarded(issuer = await startIssuer())));
  afterAll(() => issuer.close());
  const good = () => ({ iss: issuer.url, aud: RESOURCE, sub: "ada", exp: seconds(60) });

  it("a good token's claims, client, scopes and resource reach principal", async () => {
    const { status, body } = await server.whoami(
      issuer.token({ client_id: "app", scope: "a  b", team: "red" }),
    );
    expect(status).toBe(200);
    expect(body.data).toMatchObject({ clientId: "app", scopes: ["a", "b"], resource: RESOURCE });
    expect(body.data.extra).toMatchObject({ sub: "ada", team: "red" });
  });

  it("scopes come from scope or scp, as text or as a list", async () => {
    for (const claims of [{ scope: ["a", "b"] }, { scp: "a b" }, { scp: ["a", 7, "b"] }]) {
      expect((await server.whoami(issuer.token(claims))).body.data.scopes).toEqual(["a", "b"]);
    }
    expect((await server.whoami(issuer.token({ azp: "app" }))).body.data).toMatchObject({
      scopes: [],
      clientId: "app",
    });
  });

  it("the client comes from Okta's cid and Entra's appid too", async () => {
    for (const claims of [{ cid: "app" }, { appid: "app" }, { azp: "app", appid: "other" }]) {
      expect((await server.whoami(issuer.token(claims))).body.data.clientId).toBe("app");
    }
  });

  it("`audience` takes the place of the resource in a token, and nowhere else", async () => {
    const id = "6e74172b-be56-4843-9ff4-e66a39bb12e3";
    for (const audience of [id, [`api://${id}`, id]]) {
      const entra = guarded(issuer, { audience });
      expect((await entra.whoami(issuer.token({ aud: id }))).body.data.resource).toBe(RESOURCE);
      for (const aud of [RESOURCE, "another-app", undefined]) {
        const { status, challenge, body } = await entra.whoami(issuer.token({ aud }));
        expect([status, challenge, body.error.message])
          .toEqual([401, expect.stringContaining(METADATA), expect.stringContaining(id)]);
      }
    }
    for (const audience of ["", [], [id, undefined], null]) {
      expect(() => guarded(issuer, { audience } as never)).toThrow("`audience`");
    }
  });

  const REFUSED: [string, string, () => string | Promise<string>][] = [
    ["the wrong key", "signature", async () => issuer.token({}, await newKey("first"))],
    ["a key that is not published", "signature", async () => issuer.token({}, await newKey("other"))],
    ["alg: none", "asymmetric", () => new UnsecuredJWT(good()).encode()],
    [
      "an HMAC made with the public key",
      "asymmetric",
      () =>
        new SignJWT(good()).setProtectedHeader({ alg: "HS256", kid: "first" })
          .sign(new TextEncoder().encode(JSON.stringify(issuer.keys[0].jwk))),
    ],
    ["a key of its own in its header", "signature", async () => {
      const { jwk, privateKey } = await newKey();
      return new SignJWT(good()).setProtectedHeader({ alg: "ES256", jwk }).sign(privateKey);
    }],
    [
      "claims that were changed",
      "signature",
      async () =>
        (await issuer.token()).replace(
          /\..*\./,
          `.${base64url.encode(JSON.stringify({ ...good(), sub: "admin" }))}.`,
        ),
    ],
    ["the wrong audience", "audience", () => issuer.token({ aud: "https://other.example.com/mcp" })],
    ["no audience", "audience", () => issuer.token({ aud: undefined })],
    ["the wrong issuer", "issuer", () => issuer.token({ iss: `${issuer.url}/` })],
    ["no issuer", "issuer", () => issuer.token({ iss: undefined })],
    ["an expiry long past", "expired", () => issuer.token({ exp: seconds(-3600) })],
    ["an expiry just past", "expired", () => issuer.token({ exp: seconds(-1) })],
    ["no expiry", "no expiry", () => issuer.token({ exp: undefined })],
    ["an expiry that is no time", "not a time", () => issuer.token({ exp: "never" })],
    ["a start in the future", "not valid yet", () => issuer.token({ nbf: seconds(3600) })],
    ["a binding to a key", "bound", () => issuer.token({ cnf: { jkt: "thumbprint" } })],
    ["no JWT in it", "not a signed JWT", () => "opaque-token"],
  ];
  for (const [what, reason, make] of REFUSED) {
    it(`a token with ${what} is a 401 that gives the cause`, async () => {
      const { status, challenge, body } = await server.whoami(make());
      expect(status).toBe(401);
      expect(challenge).toBe(`Bearer error="invalid_token", resource_metadata="${METADATA}"`);
      expect(body.error.code).toBe("UNAUTHENTICATED");
      expect(body.error.message).toContain(reason);
    });
  }

  it("a token that is damaged anywhere is a 401, never a 500", async () => {
    const [random, token] = [seeded(6), await issuer.token()];
    for (let round = 0; round < 100; round++) {
      // The last character has bits that base64 does not read.
      const at = random.int(token.length - 1);
      const others = [..."AZaz09-_.~", ""].filter((character) => character !== token[at]);
      expect(await server.status(token.slice(0, at) + random.pick(others) + token.slice(at + 1))).toBe(401);
    }
  });

  it("a new token is good though the issuer's clock is a little ahead", async () => {
    expect(await server.status(issuer.token({ nbf: seconds(10), iat: seconds(10) }))).toBe(200);
  });

  it("without a bearer header the challenge has no error, and a token in the query is not read", async () => {
    const token = await issuer.token();
    for (
      const [query, headers] of [["", {}], ["", { authorization: "Basic YTpi" }], [
        `?access_token=${token}`,
        {},
      ]] as const
    ) {
      expect(await read(server.send(`/api/kit/whoami${query}`, { headers }))).toMatchObject({
        status: 401,
        challenge: `Bearer resource_metadata="${METADATA}"`,
      });
    }
  });

  it("audiences compare in canonical form, and paths exactly", async () => {
    const origin = "https://api.example.com";
    const cases: [string, unknown, number][] = [
      [origin, `${origin}/`, 200],
      [`${origin}/`, origin, 200],
      ["https://API.example.com:443/mcp", RESOURCE, 200],
      [RESOURCE, "HTTPS://API.Example.com:443/mcp", 200],
      [RESOURCE, ["urn:other", 7, RESOURCE], 200],
      [RESOURCE, origin, 401],
      [origin, RESOURCE, 401],
      [RESOURCE, `${RESOURCE}/`, 401],
      [RESOURCE, `${origin}/MCP`, 401],
      [RESOURCE, `${origin}/other/../mcp`, 401],
      [RESOURCE, `${RESOURCE}?a`, 401],
      [RESOURCE, "https://me@api.example.com/mcp", 401],
      [RESOURCE, "http://api.example.com/mcp", 401],
      [RESOURCE, [], 401],
    ];
    for (const [resource, aud, status] of cases) {
      expect([resource, aud, await guarded(issuer, { resource }).status(issuer.token({ aud }))])
        .toEqual([resource, aud, status]);
    }
  });

  it("options that are not safe throw at start-up, with the mend", () => {
    const cases: [object, string][] = [
      [{ issuer: "http://issuer.invalid" }, "`issuer`: it must be https, except on loopback"],
      [{ issuer: "http://127.0.0.1.invalid" }, "must be https"],
      [{ issuer: undefined }, "`issuer`: it must be an absolute URL"],
      [{ issuer: `${issuer.url}?tenant=a` }, "no query or fragment"],
      [{ issuer: new URL(issuer.url) }, "pass a string"],
      [{ jwksUri: "http://issuer.invalid/keys" }, "`jwksUri`: it must be https"],
      [{ resource: "http://api.invalid/mcp" }, "`resource`: it must be https"],
      [{ resource: "/mcp" }, "`resource`: it must be an absolute URL"],
      [{ resource: undefined }, "`resource`: it must be an absolute URL"],
      [{ resource: `${RESOURCE}#` }, "no query or fragment"],
      [{ resource: "https://me:secret@api.invalid" }, 'Cannot use "api.invalid" as `resource`'],
      [{ scopes: ["read write"] }, "list each OAuth scope apart"],
      [{ scopes: "read" }, "list each OAuth scope apart"],
    ];
    for (const [options, message] of cases) {
      expect(() => jwtAuth({ issuer: issuer.url, resource: RESOURCE, ...options })).toThrow(message);
    }
  });
});
