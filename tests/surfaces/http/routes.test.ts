import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { type CapabilityInfo, createKit, defineCapability, manifestOf } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { createRemoteKit } from "@afford/chat-kit/remote";
import { z } from "zod";
import { seeded } from "../../support/random.ts";
import { type Host, HOSTS } from "../../support/api-hosts.ts";
import { createLibrary } from "../../fixtures/library.ts";

for (const [where, serve] of Object.entries(HOSTS)) {
  describe(`REST on ${where}`, () => {
    let server: Host;
    beforeAll(async () => void (server = await serve(createLibrary())));
    afterAll(() => server.close());

    async function ask(method: string, path: string, body?: unknown, headers = {}) {
      const response = await server.send(path, { method, headers, body: JSON.stringify(body) });
      return { status: response.status, allow: response.headers.get("allow"), ...await response.json() };
    }
    const search = async (query: string) => (await ask("GET", `/search?${query}`)).data;

    it("a read answers GET, and each value is read as its schema says", async () => {
      expect(await search("text=007&limit=-3&lent=false&since=2026-01-02")).toEqual({
        text: "007",
        limit: -3,
        lent: false,
        since: "2026-01-02T00:00:00.000Z",
      });
      expect((await ask("GET", "/book_get?id=b1")).id).toBe("b1");
      expect(await search("limit=&lent=&years=")).toEqual({ limit: 10 });
    });

    it("a list is a repeated name, one item with its commas, or JSON", async () => {
      expect((await search("years=1&years=2&years=3")).years).toEqual([1, 2, 3]);
      expect((await search("years[]=1")).years).toEqual([1]);
      expect((await search("tags=a,b")).tags).toEqual(["a,b"]);
      expect((await search('tags=["a","b"]')).tags).toEqual(["a", "b"]);
      expect((await search('tags[]=["a"]')).tags).toEqual(['["a"]']);
      expect((await search("shelves=a,b")).shelves).toEqual(["a,b"]);
      expect((await search('order={"by":"a"}&order={"by":"b"}')).order).toEqual([{ by: "a" }, { by: "b" }]);
    });

    it("an object is its fields in brackets, or JSON", async () => {
      const author = { name: "A, B", born: 1900, also: ["C, D"] };
      expect((await search("author[name]=A,+B&author[born]=1900&author[also]=C,+D")).author).toEqual(author);
      expect((await search(`author=${encodeURIComponent(JSON.stringify(author))}`)).author).toEqual(author);
    });

    it("a query that can't be read is refused with the field and the cause", async () => {
      for (
        const [query, message] of [
          ["limit=many", /limit: expected .*"many"/],
          ["limit=1&limit=2", /limit: expected/],
          ["limt=1", /did you mean "limit"/],
          ["author=x&author[name]=y", /both as a value and as an object/],
          ["author[name]=y&author=x", /both as a value and as an object/],
        ] as const
      ) {
        const { status, error } = await ask("GET", `/search?${query}`);
        expect([status, error.code]).toEqual([400, "INVALID_INPUT"]);
        expect(error.message).toMatch(message);
      }
    });

    it("names in a query never reach a prototype", async () => {
      expect(await search("__proto__[lent]=true&constructor[prototype][lent]=true")).toEqual({ limit: 10 });
      expect("lent" in {}).toBe(false);
    });

    it("a method that a path does not answer is 405, with those that it does", async () => {
      expect(await ask("GET", "/book_lend?id=b1&to=x")).toMatchObject({ status: 405, allow: "POST" });
      expect(await ask("GET", "/books/b1/loans/x")).toMatchObject({ status: 405, allow: "PUT" });
      expect(await ask("POST", "/books/b1")).toMatchObject({ status: 405, allow: "GET, PATCH, DELETE" });
    });

    it("a route takes any of the five methods, and leaves the default path in place", async () => {
      expect((await ask("GET", "/books/")).items).toHaveLength(1);
      expect((await ask("PATCH", "/books/b1", { days: 3 })).data.days).toBe(3);
      expect((await ask("PUT", "/books/b1/loans/ann")).data).toMatchObject({ to: "ann", days: 14 });
      expect((await ask("DELETE", "/books/12?copies=2")).data).toEqual({ isbn: "12", copies: 2 });
      expect((await ask("POST", "/book_lend", { id: "b1", to: "ann" })).state).toBe("lent");
    });

    it("the path wins over the query, and the query over the body", async () => {
      const { data } = await ask("PUT", "/books/path/loans/path?id=query&days=2", { to: "body", days: 3 });
      expect(data).toMatchObject({ id: "path", to: "path", days: 2 });
    });

    it("a fixed segment wins over a parameter", async () => {
      expect((await ask("GET", "/books/search")).resource).toBe("search");
    });

    it("any text arrives as it was sent, in a path or a query", async () => {
      const random = seeded(8);
      for (let round = 0; round < 20; round++) {
        const text = `x${random.times(6, () => random.pick([..."/?#%&=+ ,;[]:.é😀\\\"'"])).join("")}`;
        const escaped = encodeURIComponent(text);
        expect((await ask("GET", `/books/${escaped}`)).id).toBe(text);
        expect(await search(`text=${escaped}&tags=${escaped}`)).toMatchObject({ text, tags: [text] });
      }
    });

    it("a route is refused as its capability is", async () => {
      const status = async (...request: Parameters<typeof ask>) => (await ask(...request)).status;
      expect(await status("GET", "/books/missing")).toBe(404);
      expect(await status("GET", "/books/b1", undefined, { authorization: "" })).toBe(401);
      expect(await status("DELETE", "/books/12", undefined, { authorization: "Bearer reader" })).toBe(403);
      expect(await status("PATCH", "/books/b1", [1])).toBe(400);
      expect(await status("GET", "/books/%E0%A4%A")).toBe(400);
      expect(await status("GET", "/books/b1/covers")).toBe(404);
    });

    it("a route takes an Idempotency-Key", async () => {
      const extend = () => ask("PATCH", "/books/b2", { days: 1 }, { "idempotency-key": "k" });
      expect([(await extend()).replayed, (await extend()).replayed]).toEqual([undefined, true]);
    });

    it("openapi.json is the caller's own", async () => {
      const as = (user: string) => ask("GET", "/openapi.json", undefined, { authorization: user });
      expect(JSON.stringify(await as("Bearer admin"))).toContain("discard");
      const document = await as("Bearer reader");
      expect(document).toMatchObject({ openapi: "3.1.0", servers: [{ url: "/api/kit" }] });
      expect(JSON.stringify(document)).not.toContain("discard");
      expect((await as("")).status).toBe(401);
    });
  });
}

describe("a mistaken route", () => {
  const declare = (name: string, method: string, path: string, readOnly = false) =>
    defineCapability({
      name,
      title: name,
      readOnly,
      route: { method, path } as CapabilityInfo["route"],
      input: z.object({ a: z.string(), b: z.string() }),
      view: z.null(),
      execute: () => ({ data: null }),
    });
  const mistakes = {
    "a parameter that is no argument": [/"one".*":c".*a, b/, ["one", "POST", "/x/:c"]],
    "a repeated parameter": [/":a", which is repeated/, ["one", "POST", "/x/:a/:a"]],
    "GET on a write": [/write on GET/, ["one", "GET", "/x"]],
    "an unknown method": [/needs one of GET/, ["one", "get", "/x"]],
    "a path with no slash": [/needs a path like/, ["one", "POST", "x"]],
    "a path that climbs": [/needs a path like/, ["one", "POST", "/x/../y"]],
    "a clash of two routes": [/"two".*that of one/, ["one", "PUT", "/x/:a"], ["two", "PUT", "/x/:b"]],
    "a clash with a default path": [/"one".*that of two/, ["one", "POST", "/two"], ["two", "PUT", "/y"]],
    "a clash with the manifest": [/that of the manifest/, ["one", "GET", "/manifest", true]],
    // A mistyped name would otherwise run this write, with the name as its argument.
    "a POST that would answer for every name": [/every capability's/, ["one", "POST", "/:a"]],
  } satisfies Record<string, [RegExp, ...Parameters<typeof declare>[]]>;

  for (const [mistake, [message, ...routes]] of Object.entries(mistakes)) {
    it(`${mistake} throws at start-up`, () => {
      const capabilities = () => routes.map((route: Parameters<typeof declare>) => declare(...route));
      expect(() => createKit({ capabilities: capabilities(), ctx: {}, principal: () => "a" })).toThrow(
        message,
      );
    });
  }

  it("an edge throws at start-up on one in its manifest", () => {
    const manifest = structuredClone(manifestOf(createLibrary()));
    manifest.capabilities.find(({ name }) => name === "book_lend")!.route!.method = "GET";
    const remote = createRemoteKit({ manifest, call: () => Promise.reject() });
    expect(() => createHttpFetchHandler(remote, { lint: false })).toThrow(/write on GET/);
  });
});
