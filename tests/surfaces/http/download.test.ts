import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { type Envelope, manifestOf } from "@afford/chat-kit";
import { createRemoteKit } from "@afford/chat-kit/remote";
import { type Host, HOSTS } from "../../support/api-hosts.ts";
import { seeded } from "../../support/random.ts";
import { BYTES, createFiles, SAMPLES, TEXT } from "../../fixtures/files.ts";

for (const [where, serve] of Object.entries(HOSTS)) {
  describe(`a download from ${where}`, () => {
    const { kit, state } = createFiles();
    let server: Host;
    beforeAll(async () => void (server = await serve(kit)));
    afterAll(() => server.close());

    async function get(accept: string, files = SAMPLES) {
      state.files = files;
      const response = await server.send("/files", { headers: { accept } });
      const bytes = new Uint8Array(await response.arrayBuffer());
      return { bytes, text: new TextDecoder().decode(bytes), headers: Object.fromEntries(response.headers) };
    }

    async function namesFor(name: string | undefined) {
      const { headers } = await get("text/csv", [{ data: "", mimeType: "text/csv", name }]);
      const [, plain, encoded] = /^attachment; filename="([\w. -]+)"; filename\*=UTF-8''([\w.~!%-]+)$/
        .exec(headers["content-disposition"])!;
      return [plain, decodeURIComponent(encoded)];
    }

    it("is the raw bytes when Accept names their type, and never runs as a page", async () => {
      const { bytes, headers } = await get("image/png");
      expect([...bytes]).toEqual([...BYTES]);
      expect(headers).toMatchObject({
        "content-type": "image/png",
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
        "content-security-policy": "sandbox",
      });
    });

    it("is the file that Accept wants most", async () => {
      for (const accept of ["TEXT/CSV", "text/*", "image/png;q=0.5, text/csv", "video/mp4, text/csv, */*"]) {
        expect((await get(accept)).text).toBe(TEXT);
      }
    });

    it("is the envelope when JSON comes first, or no file has the type", async () => {
      for (const accept of ["*/*", "application/json, text/csv", "text/csv;q=0", "video/mp4"]) {
        expect(JSON.parse((await get(accept)).text).attachments).toHaveLength(4);
      }
    });

    it("keeps a good name, and mends a bad one", async () => {
      expect(await namesFor("Résumé (1).csv")).toEqual(["R_sum_ _1_.csv", "Résumé (1).csv"]);
      expect((await namesFor("../..\\.profile"))[1]).toBe("profile");
      expect((await namesFor('a"\r\nb\u202e.csv'))[1]).toBe("a_b.csv");
      expect((await namesFor("NUL.csv"))[1]).toBe("_NUL.csv");
      expect((await namesFor(`${"a.".repeat(200)}csv`))[1]).toMatch(/^(a\.){20,30}csv$/);
      for (const name of [undefined, "..", "a/"]) expect((await namesFor(name))[1]).toBe("download");
    });

    it("has one plain file's name, whatever it was given", async () => {
      const random = seeded(5);
      const pieces = [..."./\\\"';% -*:\r\n\0é😀\u202e", "\ud800", "..", "😀".repeat(70)];
      for (let round = 0; round < 40; round++) {
        const [, name] = await namesFor(random.times(8, () => random.pick(pieces)).join(""));
        expect(name).not.toMatch(/^[.\s-]|[\\/:*"\p{C}]/u);
        expect(new TextEncoder().encode(name).length).toBeLessThan(250);
      }
    });
  });
}

describe("a download from an edge whose owner is not a kit", () => {
  it("has no type that a header can't hold", async () => {
    const { kit } = createFiles();
    const attachments = [{ base64: btoa("a"), mime_type: "text/csv;\r\nx: y" }];
    const envelope = { ...await kit.call("files", {}), attachments } as Envelope;
    const remote = createRemoteKit({ manifest: manifestOf(kit), call: () => Promise.resolve({ envelope }) });
    const response = await (await HOSTS["a fetch handler"](remote)).send("/files", {
      headers: { accept: "text/csv" },
    });
    expect([response.headers.get("content-type"), await response.text()]).toEqual([
      "application/octet-stream",
      "a",
    ]);
  });
});
