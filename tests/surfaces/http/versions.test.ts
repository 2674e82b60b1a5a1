import { afterAll, beforeAll, beforeEach, describe, expect, it } from "#testing";
import { createKit, initKit, manifestOf } from "@afford/chat-kit";
import { createHttpFetchHandler, createHttpHandler } from "@afford/chat-kit/http";
import { createRemoteKit } from "@afford/chat-kit/remote";
import { z } from "zod";
import { seeded } from "../../support/random.ts";
import { type Host, HOSTS } from "../../support/api-hosts.ts";

/** A kit of one page, whose version is 7 after `reset`, and 8 after an edit. */
function createWiki() {
  const page = { version: 7 as string | number | undefined, edits: 0 };
  const current = () => ({ state: "live" as const, version: page.version, view: {} });
  const resource = initKit<undefined, string>().defineResource({
    name: "page",
    states: ["live"],
    view: z.object({}),
    load: current,
    transitions: {
      edit: {
        from: "live",
        to: "live",
        title: "Edit",
        execute() {
          Object.assign(page, { version: 8, edits: page.edits + 1 });
          return current();
        },
      },
    },
  });
  const kit = createKit({ resources: [resource], ctx: undefined, principal: () => "ann" });
  return { kit, page, reset: () => void Object.assign(page, { version: 7, edits: 0 }) };
}

const tags = (count: number) => Array.from({ length: count }, (_, index) => `"${count + 6 - index}"`).join();

for (const [where, serve] of Object.entries(HOSTS)) {
  describe(`versions in headers on ${where}`, () => {
    const { kit, page, reset } = createWiki();
    let server: Host;
    beforeAll(async () => void (server = await serve(kit)));
    beforeEach(reset);
    afterAll(() => server.close());

    async function ask(name: string, headers: Record<string, string> = {}, args = {}) {
      const body = JSON.stringify({ id: "p", ...args });
      const response = await server.send(`/${name}`, { method: "POST", headers, body });
      return { status: response.status, etag: response.headers.get("etag"), ...await response.json() };
    }
    const edit = (ifMatch: string, args = {}) => ask("page_edit", { "if-match": ifMatch }, args);

    it("a stale If-Match is 412, a stale argument is 409, and neither writes", async () => {
      const stale = { etag: null, error: { code: "CONFLICT", kind: "stale_version" } };
      for (const header of ['"3"', 'W/"3"', "3", '"3", "4"', '"3,7"', '"*"']) {
        expect(await edit(header)).toMatchObject({ status: 412, ...stale });
      }
      expect(await edit('"3"', { if_version: 3 })).toMatchObject({ status: 412 });
      expect(await edit('"3"', { if_version: null })).toMatchObject({ status: 412 });
      expect(await ask("page_edit", { "if-match": "3", accept: "text/event-stream" }))
        .toMatchObject({ status: 412 });
      expect(await ask("page_edit", {}, { if_version: 3 })).toMatchObject({ status: 409, ...stale });
      expect(await edit("*", { if_version: 3 })).toMatchObject({ status: 409 });
      expect(page.edits).toBe(0);
    });

    it("a matching If-Match writes once, and the answer has the new ETag", async () => {
      for (const header of ['"7"', 'W/"7"', "7", "*", '"3", W/"7" , "8"', tags(10)]) {
        reset();
        expect({ header, ...await edit(header), edits: page.edits })
          .toMatchObject({ header, status: 200, etag: '"8"', edits: 1 });
      }
    });

    it("on a record with no version, any If-Match but * is 412, and the argument alone is no condition", async () => {
      page.version = undefined;
      for (const header of ['"7"', '"3", "4"', '"undefined"']) {
        expect(await edit(header)).toMatchObject({ status: 412, error: { kind: "stale_version" } });
      }
      expect((await edit('"7"', { if_version: 7, kit_require_version: false })).status).toBe(412);
      expect(page.edits).toBe(0);
      expect((await edit("*")).status).toBe(200);
      page.version = undefined;
      expect((await ask("page_edit", {}, { if_version: 1 })).status).toBe(200);
    });

    it("a keyed write with a list of tags is replayed", async () => {
      const headers = { "if-match": '"3", "7"', "idempotency-key": "k" };
      const answers = [await ask("page_edit", headers), await ask("page_edit", headers)];
      expect(answers).toMatchObject([{ status: 200 }, { status: 200, replayed: true }]);
      expect(page.edits).toBe(1);
    });

    it("an If-Match that is unreadable, or disagrees with the argument, is 400", async () => {
      for (const header of ["", '""', '"%20"', '"7', "W/7", '"7" "8"', '*, "7"', ",", '"%ff"', tags(11)]) {
        expect({ header, ...await edit(header) })
          .toMatchObject({ header, status: 400, error: { message: expect.stringContaining("If-Match") } });
      }
      for (const if_version of [3, [7]]) expect((await edit('"7"', { if_version })).status).toBe(400);
      expect(page.edits).toBe(0);
    });

    it("a read has an ETag, wrapped or not, if a header can hold its version", async () => {
      expect((await ask("page_get")).etag).toBe('"7"');
      expect((await ask("page_get", { "x-kit-wrap": "1" })).etag).toBe('"7"');
      for (const [version, etag] of [[0, '"0"'], [undefined, null], ["v".repeat(20_000), null]] as const) {
        page.version = version;
        expect(await ask("page_get")).toMatchObject({ status: 200, etag });
      }
    });

    it("the ETag of any version matches that version and no other", async () => {
      const random = seeded(13);
      const pieces = [...'"%,\\ \t\r\n\0*é😀\x7f', "\ud800", "\udc00", "%41", "%u0041", "W/"];
      for (let round = 0; round < 30; round++) {
        const text = () => random.times(random.int(4), () => random.pick(pieces)).join("");
        const version = page.version = `${text()}v${text()}`;
        const { etag } = await ask("page_get");
        expect(etag).toMatch(/^"[!#-~]+"$/);
        page.version = `${version} `;
        expect((await edit(etag)).status).toBe(412);
        page.version = version;
        expect([version, (await edit(etag)).status]).toEqual([version, 200]);
      }
    });
  });
}

describe("versions in headers", () => {
  it("a page on another origin may read the ETag", async () => {
    const handler = createHttpFetchHandler(createWiki().kit, { lint: false, cors: true });
    const headers = { origin: "http://localhost:5173" };
    const response = await handler(new Request("http://localhost/api/kit/page_get?id=p", { headers }));
    expect(response.headers.get("access-control-expose-headers")).toContain("etag");
  });

  it("a removed record has no ETag", async () => {
    const { kit } = createWiki();
    const envelope = { ...await kit.call("page_get", { id: "p" }), removed: true };
    const call = () => Promise.resolve({ envelope, text: "Removed" });
    const handle = createHttpHandler(createRemoteKit({ manifest: manifestOf(kit), call }));
    const { status, etag } = await handle({ capability: "page_edit", args: { id: "p" } });
    expect([status, etag]).toEqual([200, undefined]);
  });

  it("the handler for any framework takes ifMatch, and gives the etag", async () => {
    const { kit, page } = createWiki();
    const edit = (ifMatch?: string, args = {}) =>
      createHttpHandler(kit)({ capability: "page_edit", args: { id: "p", ...args }, ifMatch });
    expect([await edit('"3"'), await edit(""), await edit(undefined, { if_version: 3 }), await edit("3, 7")])
      .toMatchObject([{ status: 412 }, { status: 400 }, { status: 409 }, { status: 200, etag: '"8"' }]);
    expect(page.edits).toBe(1);
  });
});
