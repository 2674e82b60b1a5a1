import { Buffer } from "node:buffer";
import { afterAll, beforeAll, describe, expect, it } from "#testing";
import type { AttachmentInput, Envelope, Kit } from "@afford/chat-kit";
import { serveWithEdge } from "../../support/api-hosts.ts";
import { refusal } from "../../support/promises.ts";
import { BYTES, createFiles, SAMPLES, TEXT } from "../../fixtures/files.ts";

const base64 = (data: Uint8Array | string) => Buffer.from(data).toString("base64");
const LIMIT = 5 * 2 ** 20;

for (const where of ["in-process", "on a remote kit"]) {
  describe(`attachments ${where}`, () => {
    const { kit: owner, state } = createFiles();
    let kit: Kit = owner;
    let hosts: Awaited<ReturnType<typeof serveWithEdge>> | undefined;
    beforeAll(async () => {
      if (where !== "in-process") kit = (hosts = await serveWithEdge(owner)).remote;
    });
    afterAll(() => hosts?.close());

    function call(files: unknown[], name = "files", idempotencyKey?: string) {
      state.files = files as AttachmentInput[];
      return kit.call(name, { id: "l1" }, {}, { idempotencyKey }) as Promise<Envelope>;
    }

    it("bytes, a buffer, text and a Blob arrive as base64, from every kind of execute", async () => {
      for (const name of ["files", "letter_create", "letter_preview", "letter_send"]) {
        expect((await call(SAMPLES, name)).attachments).toEqual([
          { base64: base64(BYTES), mime_type: "image/png", name: "chart.png", description: "A chart" },
          { base64: base64(BYTES.subarray(1)), mime_type: "audio/wav" },
          { base64: base64(TEXT), mime_type: "text/csv; charset=utf-8", name: "rows.csv" },
          { base64: base64(BYTES.subarray(2)), mime_type: "application/pdf", name: "a report.pdf" },
        ]);
      }
    });

    it("a Buffer gives its own bytes, and none of the pool that it was cut from", async () => {
      const { attachments } = await call([{ data: Buffer.from("own"), mimeType: "text/plain" }]);
      expect(attachments![0].base64).toBe(base64("own"));
    });

    it("the text for a model names each file, without its content", async () => {
      const text = kit.describe("files", await call(SAMPLES));
      expect(text).toContain("rows.csv");
      expect(text).not.toContain(base64(TEXT));
    });

    it("a replay has the first answer's files", async () => {
      const { attachments } = await call(SAMPLES, "letter_send", "key");
      expect(await call([], "letter_send", "key")).toMatchObject({ replayed: true, attachments });
    });

    it("5 MiB in all is the limit, and a write past it says that it was applied", async () => {
      const full = { data: new Uint8Array(LIMIT), mimeType: "application/zip" };
      expect(Buffer.byteLength((await call([full])).attachments![0].base64, "base64")).toBe(LIMIT);
      expect(await refusal(call([full, { data: "x", mimeType: "text/plain" }], "letter_send")))
        .toMatchObject({ code: "INTERNAL", details: { outcome: "applied" } });
      expect(String(state.errors.pop())).toMatch(/limit of 5 MiB/);
    });

    it("a mistaken attachment is INTERNAL, and onError learns the cause", async () => {
      for (
        const [file, cause] of [
          [{ data: "x", mimeType: "csv" }, /mimeType/],
          [{ data: "x", mimeType: "text/csv;\r\nx: y" }, /mimeType/],
          [{ data: { rows: 1 }, mimeType: "text/csv" }, /bytes, text or a Blob/],
        ] as const
      ) {
        expect((await refusal(call([file]))).code).toBe("INTERNAL");
        expect(String(state.errors.pop())).toMatch(cause);
      }
    });
  });
}
