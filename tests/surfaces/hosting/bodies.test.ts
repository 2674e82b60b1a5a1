import { Buffer } from "node:buffer";
import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { post } from "../../support/servers.ts";
import { createDesk } from "../../fixtures/desk.ts";
import { fetchHost } from "../../fixtures/desk-fetch-host.ts";
import { type Mounted, MOUNTS } from "../../support/mounts.ts";
import { chunk, LIMIT, PROTOCOLS, rawJson, rawPost, read, sized } from "../../support/wire.ts";

const CHUNKED = { "transfer-encoding": "chunked" };

/** Arguments that nest so many levels, their own included. */
const nested = (levels: number) => ({ tree: JSON.parse("[".repeat(levels - 1) + "]".repeat(levels - 1)) });

for (const [name, mount] of MOUNTS) {
  for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
    describe(`${protocol} bodies on ${name}`, () => {
      let server: Mounted;
      let measure: string;
      const call = (args?: unknown) => body("measure", args);
      beforeAll(async () => {
        server = await mount();
        measure = url(server, "measure");
      });
      afterAll(() => server.close());

      it("serves a body of exactly 4 MiB, with a length or in chunks", async () => {
        const { json, length } = sized(LIMIT, call);
        expect(envelope((await read(post(measure, json))).body).data.length).toBe(length);
        const pieces = [json.slice(0, 1000), json.slice(1000), ""].map(chunk);
        expect(envelope((await rawPost(measure, CHUNKED, ...pieces).answer).body).data.length).toBe(length);
      });

      it("refuses one byte more, to a client that sends it all", async () => {
        const answer = await read(post(measure, sized(LIMIT + 1, call).json));
        expect(answer.status).toBe(413);
        expect(error(answer.body)).toMatchObject({ code: "INVALID_INPUT", kind: "body_too_large" });
        expect(error(answer.body).message).toContain("4 MiB");
      });

      it("refuses a declared length before the body has come", async () => {
        const answer = await rawPost(measure, { "content-length": LIMIT + 1 }, "{").answer;
        expect([answer.status, error(answer.body).kind]).toEqual([413, "body_too_large"]);
      });

      it("refuses a chunked body at the limit, without waiting for its end", async () => {
        const answer = await rawPost(measure, CHUNKED, chunk(sized(LIMIT + 1, call).json)).answer;
        expect([answer.status, error(answer.body).kind]).toEqual([413, "body_too_large"]);
      });

      it("counts bytes, not characters", async () => {
        const json = JSON.stringify(call({ text: "é".repeat(LIMIT / 2) }));
        expect((await rawPost(measure, CHUNKED, chunk(json), chunk("")).answer).status).toBe(413);
      });

      it("keeps a character whole that two chunks share", async () => {
        const bytes = Buffer.from(JSON.stringify(call({ text: "a€b" })));
        const cut = bytes.indexOf("€") + 1;
        const pieces = [bytes.subarray(0, cut), bytes.subarray(cut), ""].map(chunk);
        expect(envelope((await rawPost(measure, CHUNKED, ...pieces).answer).body).data.end).toBe("a€b");
      });

      it("serves any number of brackets that are side by side, or in text", async () => {
        const args = { text: `"${"[{".repeat(200)}`, tree: Array(200).fill([{}]) };
        expect(envelope((await read(post(measure, call(args)))).body).data.length).toBe(401);
      });

      it("serves arguments 64 levels deep, and refuses 65", async () => {
        expect(envelope((await read(post(measure, call(nested(64))))).body).data.length).toBe(0);
        const refused = error((await read(post(measure, call(nested(65))))).body);
        expect(refused.code).toBe("INVALID_INPUT");
        expect(refused.message).toContain("64");
      });

      it("refuses a million brackets, but not inside a string", async () => {
        const answer = await read(post(measure, "[".repeat(1e6) + "]".repeat(1e6)));
        expect([answer.status, error(answer.body).kind]).toEqual([400, "body_too_deep"]);
        const text = `\\"${"[".repeat(1000)}\\`;
        expect(envelope((await read(post(measure, call({ text })))).body).data.length).toBe(text.length);
      });

      it("refuses broken JSON in JSON", async () => {
        const answer = await read(post(measure, '{"text":'));
        expect([answer.status, error(answer.body).kind]).toEqual([400, "body_not_json"]);
        expect(answer.headers.get("content-type")).toBe("application/json");
      });

      it("serves absent arguments, and any Accept or none", async () => {
        expect(envelope((await read(post(measure, call(), { accept: "*/*" }))).body).data.length).toBe(0);
        expect(envelope((await rawJson(measure, call({ text: "ab" })).answer).body).data.length).toBe(2);
      });

      it("takes a charset, a +json type and a byte order mark", async () => {
        for (const type of ["Application/JSON; charset=utf-8", "application/vnd.api+json"]) {
          const json = `\uFEFF${JSON.stringify(call({ text: "ab" }))}`;
          const answer = await read(post(measure, json, { "content-type": type }));
          expect(envelope(answer.body).data.length).toBe(2);
        }
      });

      it("answers an empty post", async () => {
        const answer = await read(fetch(measure, { method: "POST" }));
        if (protocol === "HTTP") expect(answer.body.data.length).toBe(0);
        else expect([answer.status, answer.body.error.code]).toEqual([400, -32700]);
      });
    });
  }
}

describe("a fetch handler", () => {
  const request = (init: RequestInit) =>
    new Request("http://localhost/api/kit/measure", { method: "POST", ...init });

  it("stops reading a body that never ends", async () => {
    let pulled = 0;
    const body = new ReadableStream({
      pull(controller) {
        pulled += 65536;
        controller.enqueue(new Uint8Array(65536).fill(32));
      },
    });
    expect((await read(fetchHost(createDesk().kit).api(request({ body, duplex: "half" })))).status).toBe(413);
    expect(pulled).toBeLessThan(2 * LIMIT);
  });

  it("answers a well-known path that is not its own with 404", async () => {
    const probe = new Request("http://localhost/.well-known/oauth-authorization-server");
    expect((await read(fetchHost(createDesk().kit).mcp(probe))).status).toBe(404);
  });

  it("says so when a middleware has used the body up", async () => {
    const used = request({ body: "{}", headers: { "content-type": "application/json" } });
    await used.text();
    const { status, body } = await read(fetchHost(createDesk().kit).api(used));
    expect(status).toBe(500);
    expect(body.error.message).toContain("request.clone()");
  });
});
