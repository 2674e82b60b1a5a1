import { describe, expect, it } from "#testing";
import { gate } from "../../../support/promises.ts";
import { type Issuer, newKey, startIssuer } from "../../../support/issuer.ts";
import { guarded, withClock } from "../../../support/auth-requests.ts";

const [SECOND, MINUTE] = [1000, 60_000];

interface Scene extends ReturnType<typeof guarded> {
  issuer: Issuer;
  pass(ms: number): void;
  logged: string[];
}

const scene =
  (test: (scene: Scene) => Promise<void>, layout?: Parameters<typeof startIssuer>[0]) => async () => {
    const issuer = await startIssuer(layout);
    await withClock((pass, logged) => test({ issuer, pass, logged, ...guarded(issuer) })).finally(
      issuer.close,
    );
  };

const keyFetches = ({ requests }: Issuer) => requests.filter((path) => path === "/keys").length;
const twenty = <T>(run: () => Promise<T>) =>
  Promise.all(Array.from({ length: 20 }, run)).then((all) => [...new Set(all)]);

describe("jwtAuth's discovery", () => {
  for (
    const [path, discovery] of [
      ["", "/.well-known/openid-configuration"],
      ["/", "/.well-known/oauth-authorization-server"],
      ["/realm", "/.well-known/oauth-authorization-server/realm"],
      ["/realm", "/.well-known/openid-configuration/realm"],
      ["/realm/", "/realm/.well-known/openid-configuration"],
    ]
  ) {
    it(
      `finds the keys of an issuer at "${path}" through ${discovery}`,
      scene(async ({ issuer, status }) => {
        expect(await status(issuer.token())).toBe(200);
      }, { path, discovery }),
    );
  }

  it(
    "is skipped with a jwksUri",
    scene(async ({ issuer }) => {
      expect(await guarded(issuer, { jwksUri: issuer.jwksUri }).status(issuer.token())).toBe(200);
      expect(issuer.requests).toEqual(["/keys"]);
    }),
  );

  it(
    "does not use a document that is another issuer's, and logs whose it is",
    scene(async ({ issuer, status, logged }) => {
      issuer.document = { issuer: `${issuer.url}/` };
      expect(await status(issuer.token())).toBe(503);
      expect(keyFetches(issuer)).toBe(0);
      expect(logged.join()).toContain(`is for the issuer "${issuer.url}/"`);
    }),
  );

  it(
    "does not use a jwks_uri that is not https",
    scene(async ({ issuer, status, logged }) => {
      const keys = encodeURIComponent(JSON.stringify({ keys: [issuer.keys[0].jwk] }));
      issuer.document = { jwks_uri: `data:application/json,${keys}` };
      expect(await status(issuer.token())).toBe(503);
      expect(logged.join()).toContain("`jwks_uri`: it must be https");
    }),
  );

  it(
    "follows no redirect",
    scene(async ({ issuer }) => {
      const mover = await startIssuer();
      mover.outage = { status: 302, headers: { location: issuer.jwksUri } };
      const status = await guarded(issuer, { jwksUri: mover.jwksUri }).status(issuer.token()).finally(
        mover.close,
      );
      expect([status, issuer.requests]).toEqual([503, []]);
    }),
  );
});

describe("jwtAuth's keys", () => {
  it(
    "are fetched once for many callers, and not at all for rubbish",
    scene(async ({ issuer, status, pass }) => {
      expect([await status("a.b.c"), issuer.requests]).toEqual([401, []]);
      expect(await twenty(() => status(issuer.token()))).toEqual([200]);
      pass(9 * MINUTE);
      expect(await status(issuer.token())).toBe(200);
      expect(issuer.requests).toHaveLength(2);
    }),
  );

  it(
    "may be RSA, elliptic or Edwards",
    scene(async ({ issuer, status }) => {
      issuer.keys = await Promise.all(["RS256", "PS256", "ES384", "EdDSA"].map((alg) => newKey(alg, alg)));
      for (const key of issuer.keys) {
        expect([key.alg, await status(issuer.token({}, key))]).toEqual([key.alg, 200]);
      }
    }),
  );

  it(
    "need no ids, even when there are several",
    scene(async ({ issuer, status }) => {
      issuer.keys = [await newKey(), await newKey()];
      expect(await status(issuer.token({}, issuer.keys[1]))).toBe(200);
      expect(await status(issuer.token({}, await newKey()))).toBe(401);
    }),
  );

  for (const kid of ["second", "first", undefined]) {
    it(
      `take in a new key at once, with the id ${kid}`,
      scene(async ({ issuer, status }) => {
        const old = await issuer.token();
        expect(await status(old)).toBe(200);
        issuer.keys = [await newKey(kid)];
        expect(await twenty(() => status(issuer.token()))).toEqual([200]);
        expect(await status(old)).toBe(401);
        expect(keyFetches(issuer)).toBe(2);
      }),
    );
  }

  it(
    "lose a withdrawn key within ten minutes",
    scene(async ({ issuer, status, pass }) => {
      const token = await issuer.token();
      expect(await status(token)).toBe(200);
      issuer.keys = [];
      pass(10 * MINUTE);
      expect(await status(token)).toBe(401);
    }),
  );

  it(
    "are looked for once in five seconds, however many unknown ids come",
    scene(async ({ issuer, status, pass }) => {
      await status(issuer.token());
      const key = await newKey();
      for (let n = 0; n < 20; n++) expect(await status(issuer.token({}, { ...key, kid: `k${n}` }))).toBe(401);
      expect(keyFetches(issuer)).toBe(2);
      issuer.keys = [key];
      pass(5 * SECOND);
      expect(await status(issuer.token())).toBe(200);
    }),
  );

  it(
    "serve other callers while one waits for a refresh",
    scene(async ({ issuer, status, pass }) => {
      await status(issuer.token());
      const [asked, answer] = [gate(), gate()];
      issuer.before = () => (asked.open(), answer.opened);
      pass(10 * MINUTE);
      let waiting = true;
      const first = status(issuer.token()).finally(() => waiting = false);
      await asked.opened;
      expect([await status(issuer.token()), waiting]).toEqual([200, true]);
      answer.open();
      expect(await first).toBe(200);
    }),
  );
});

describe("an issuer that is down", () => {
  it(
    "is a 503 with no challenge, whose cause only the log has",
    scene(async ({ issuer, whoami, logged }) => {
      await issuer.close();
      const { status, challenge, body } = await whoami(issuer.token());
      expect([status, challenge, body.error.code]).toEqual([503, null, "UNAVAILABLE"]);
      expect(JSON.stringify(body)).not.toContain("127.0.0.1");
      expect(logged.join()).toContain(`Cannot get the keys of the issuer "${issuer.url}"`);
    }),
  );

  for (const outage of [{ status: 500 }, { status: 200 }]) {
    it(
      `and answers ${outage.status} in HTML is asked once in five seconds, until it is back`,
      scene(async ({ issuer, status, pass, logged }) => {
        issuer.outage = outage;
        expect(await twenty(() => status(issuer.token()))).toEqual([503]);
        issuer.outage = undefined;
        pass(4 * SECOND);
        expect(await twenty(() => status(issuer.token()))).toEqual([503]);
        expect([issuer.requests.length, logged.length]).toEqual([2, 1]);
        pass(SECOND);
        expect(await status(issuer.token())).toBe(200);
      }),
    );
  }

  it(
    "leaves known keys good for an hour, and an unknown one a 503",
    scene(async ({ issuer, status, pass }) => {
      await status(issuer.token());
      issuer.outage = { status: 502 };
      pass(59 * MINUTE);
      expect(await status(issuer.token())).toBe(200);
      expect(await status(issuer.token({}, await newKey("second")))).toBe(503);
      pass(MINUTE);
      expect(await status(issuer.token())).toBe(503);
    }),
  );
});
