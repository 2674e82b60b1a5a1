import { describe, expect, it } from "#testing";
import { createKit, defineCapability, memoryLedger, type MemoryLedgerOptions } from "@afford/chat-kit";
import { race } from "@afford/chat-kit/testing";
import { z } from "zod";
import { ADA, invoices } from "../../fixtures/invoices.ts";
import { refusal } from "../../support/promises.ts";

function uploads(limits: MemoryLedgerOptions) {
  const upload = defineCapability({
    name: "upload",
    title: "Upload",
    view: z.null(),
    execute: () => ({ data: null, attachments: [{ data: "x".repeat(5000), mimeType: "text/plain" }] }),
  });
  const ledger = memoryLedger(limits);
  const kit = createKit({
    capabilities: [upload],
    ctx: {},
    principal: (auth) => auth?.token,
    ledger,
    onError() {},
  });
  return (token: string, key: unknown) => kit.call("upload", {}, { token }, { idempotencyKey: String(key) });
}

describe("a memory ledger", () => {
  for (const limits of [{ maxKeys: 10 }, { maxCharacters: 60_000 }]) {
    for (const together of [false, true]) {
      it(`leaves room for others when one caller writes ${together ? "at once" : "in turn"}: ${Object.keys(limits)}`, async () => {
        const upload = uploads(limits);
        if (together) await race(20, (index) => upload("greedy", index));
        else for (let index = 0; index < 20; index++) await upload("greedy", index).catch(() => {});

        const { kind, message } = await refusal(upload("greedy", "more"));
        expect([kind, message]).toEqual([
          "ledger",
          expect.stringContaining("no room for another idempotency key"),
        ]);
        expect(message).not.toContain("shortly");
        expect((await upload("greedy", 0)).replayed).toBe(true);
        for (const key of [1, 2, 3]) expect((await upload("other", key)).replayed).toBeUndefined();
      });
    }
  }

  it("keeps to its limit across callers", async () => {
    const upload = uploads({ maxKeys: 10 });
    expect((await race(20, (index) => upload(`caller ${index}`, "k"))).won).toHaveLength(10);
  });

  it("counts a write that stores its effectKey as one key", async () => {
    const { kit } = invoices({ ledger: memoryLedger({ maxKeys: 2 }) });
    for (const idempotencyKey of ["a", "b"]) {
      await kit.call("invoice_note", { id: "i2" }, ADA, { idempotencyKey });
    }
    expect((await kit.call("invoice_get", { id: "i2" }, ADA)).version).toBe(3);
  });
});
