import { Buffer } from "node:buffer";
import { createKit, defineCapability, defineResource, memoryHistory, memoryLedger } from "@afford/chat-kit";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { describe, expect, it } from "#testing";
import { described, MIB, uploads } from "../../fixtures/uploads.ts";
import { refusal } from "../../support/promises.ts";
import { seeded } from "../../support/random.ts";

const base64 = (content) => Buffer.from(content).toString("base64");
const NOTE = { name: "a.txt", text: "café?>" };
const sized = (bytes: number) => new File([new Uint8Array(bytes)], "a.bin");

const attach = (args, { kit } = uploads({ onError() {} })) =>
  kit.call("claim_attach", { id: "1", receipt: NOTE, ...args }).then(({ data }) => data.last);

function taking(input) {
  const execute = async (input) => ({ data: await described(input) });
  return createKit({
    capabilities: [defineCapability({ name: "take", title: "Take", input, view: z.unknown(), execute })],
    principal: () => "ada",
  });
}

describe("a file in an input", () => {
  const spellings = {
    "as text": NOTE,
    "as base64": { name: "a.txt", base64: base64(NOTE.text) },
    "as a File": new File([NOTE.text], "a.txt", { type: "text/plain" }),
    "as a File with no type": new File([NOTE.text], "a.txt"),
    "as JSON text": JSON.stringify(NOTE),
    "as a data URL": { name: "a.txt", base64: `data:text/plain;charset=utf-8;base64,${base64(NOTE.text)}` },
    "as base64 for URLs, in lines": { name: "a.txt", base64: "Y2Fm\r\nw6k_Pg" },
    "with parameters": { ...NOTE, mime_type: "Text/Plain; charset=utf-8" },
    "with a type that says nothing": { ...NOTE, mime_type: "application/octet-stream" },
    "with null and blank fields": { ...NOTE, mime_type: null, base64: "" },
    "with folders": { ...NOTE, name: "C:\\fakepath\\../../a.txt" },
    "with marks that hide its extension": { ...NOTE, name: " a\u202E.txt\n" },
    "as a result's attachment": { ...NOTE, description: "A note" },
  };
  for (const [spelling, receipt] of Object.entries(spellings)) {
    it(`is the same File, and the same call, ${spelling}`, async () => {
      const { kit, world } = uploads();
      const send = (receipt) => kit.call("claim_attach", { id: "1", receipt, idempotency_key: "k" });
      await send(receipt);
      expect([(await send(NOTE)).replayed, world.done]).toEqual([true, [{
        receipt: "a.txt text/plain café?>",
      }]]);
    });
  }

  it("keeps every byte", async () => {
    const random = seeded(1);
    const input = z.object({ file: z.file().transform(async (file) => base64(await file.arrayBuffer())) });
    const kit = taking(input);
    for (const length of [0, 1, 2, 3, 8191, 8193, 70_000]) {
      const sent = base64(Uint8Array.from({ length }, () => random.int(256)));
      expect((await kit.call("take", { file: { name: "a", base64: sent } })).data).toEqual({ file: sent });
    }
  });

  it("may stand at any depth, alone in place of a list, or be left out with blanks", async () => {
    const blank = { name: "", mime_type: null, base64: "", text: "" };
    const lines = [{ cents: "5", receipt: { name: "Cafe\u0301.JPG", text: "x", mime_type: "image/jpg" } }];
    expect(await attach({ pages: { name: "b", text: "" }, lines, table: blank })).toEqual({
      receipt: "a.txt text/plain café?>",
      pages: ["b application/octet-stream "],
      lines: [{ cents: 5, receipt: "Café.JPG image/jpeg x" }],
    });
  });

  it("has the registered type, where Windows or Android sends another", async () => {
    const table = { name: "t.csv", text: "1", mime_type: "text/comma-separated-values" };
    const receipt = { name: "a.zip", text: "x", mime_type: "application/x-zip-compressed" };
    expect(await attach({ table, receipt })).toEqual({
      table: "t.csv text/csv 1",
      receipt: "a.zip application/zip x",
    });
  });

  it("is CSV although a browser on Windows says that it is Excel's", async () => {
    const table = new File(["1,2"], "t.csv", { type: "application/vnd.ms-excel" });
    expect((await attach({ table })).table).toBe("t.csv text/csv 1,2");
  });

  const cycle = {};
  Object.assign(cycle, { a: cycle, b: cycle });
  const mistakes = [
    [{ receipt: undefined }, "receipt: required, expected a file, as { name, base64 } or { name, text }"],
    [
      { receipt: "/etc/passwd" },
      "receipt: expected a file, as { name, base64 } or { name, text }, received text",
    ],
    [{ receipt: { name: "a" } }, "receipt: send its content as `base64` or as `text`"],
    [{ receipt: { name: "a", path: "/etc/passwd" } }, "receipt.path: unknown field, expected only name,"],
    [{ receipt: { ...NOTE, base64: "eA==" } }, "and not as both"],
    [{ receipt: { name: "a", base64: "secret, in words!" } }, "receipt.base64: is not valid base64"],
    [{ receipt: { name: "a", text: 5 } }, "receipt.text: expected a string"],
    [{ receipt: { ...NOTE, name: "a/.." } }, "receipt.name: expected a file name"],
    [{ receipt: { ...NOTE, name: "a".repeat(256) } }, "receipt.name: expected 255 characters at most"],
    [{ receipt: new Blob(["x"]) }, "receipt.name: expected a file name"],
    [{ receipt: { ...NOTE, mime_type: "a/b\r\nc: d" } }, "receipt.mime_type: expected a media type"],
    [{ table: NOTE }, 'table: expected a file of type text/csv, received "text/plain"'],
    [
      { table: { name: "t.csv", text: "secret, 11." } },
      "table: expected a file of 10 bytes at most, received 11",
    ],
    [{ note: sized(1) }, "note: expected a string, received a file"],
    [{ lines: [sized(1)] }, "lines.0: takes no file"],
    [{ receipt: [NOTE, NOTE] }, "receipt: expected one file, received 2"],
    [{ note: cycle }, "may nest 64 levels deep at most"],
    [{ pages: Array(1000).fill(NOTE) }, "one call may have 1000 files at most"],
  ];
  for (const [args, message] of mistakes) {
    it(`is refused with: ${message}`, async () => {
      const error = await refusal(attach(args));
      expect([error.code, error.message]).toEqual(["INVALID_INPUT", expect.stringContaining(message)]);
      expect(JSON.stringify(error)).not.toMatch(/secret|passwd/);
    });
  }

  it("may have 10 MiB or its schema's maximum, and a call's files 25 MiB", async () => {
    const receipt = sized(20 * MIB);
    expect((await attach({ receipt, pages: [sized(5 * MIB)] })).receipt).toContain(String(20 * MIB));
    expect((await refusal(attach({ pages: [sized(10 * MIB + 1)] }))).message).toContain("10 MiB at most");
    expect((await refusal(attach({ receipt, pages: [sized(5 * MIB + 1)] }))).message).toContain(
      "total 25 MiB",
    );
  });

  it("works with valibot and ArkType, whose own checks apply too", async () => {
    const file = v.pipe(v.file(), v.minSize(2), v.maxSize(11 * MIB), v.mimeType(["text/plain"]));
    const [valibot, arktype] = [taking(v.object({ file: v.optional(file) })), taking(type({ file: "File" }))];
    for (const kit of [valibot, arktype]) {
      expect((await kit.call("take", { file: NOTE })).data).toEqual({ file: "a.txt text/plain café?>" });
    }
    expect(valibot.get("take").input_schema.properties.file.description).toBe(
      "A file of 11 MiB at most: text/plain.",
    );
    expect((await refusal(valibot.call("take", { file: { ...NOTE, text: "x" } }))).message).toContain(">=2");
  });

  it("may be one side of a union", async () => {
    const kit = taking(z.object({ source: z.union([z.file(), z.url(), z.object({ name: z.string() })]) }));
    const read = async (source) => (await kit.call("take", { source })).data.source;
    expect([await read(NOTE), await read("https://example.com/a"), await read({ name: "b" })])
      .toEqual(["a.txt text/plain café?>", "https://example.com/a", { name: "b" }]);
  });

  it("can be passed on to an inner call", async () => {
    const { kit, world } = uploads({
      ledger: memoryLedger(),
      transaction: (run, { ctx }) => run({ ctx }),
      history: memoryHistory(),
    });
    await kit.call("claim_forward", { id: "1", receipt: NOTE });
    expect(world.done).toEqual([{ receipt: "a.txt text/plain café?>" }]);
  });
});

describe("two calls whose files differ", () => {
  const others = [{ ...NOTE, text: "other" }, { ...NOTE, name: "b.txt" }, { ...NOTE, mime_type: "text/csv" }];

  it("share no idempotency key and no effectKey", async () => {
    const made = uploads({ onError() {} });
    await attach({ idempotency_key: "k" }, made);
    for (const receipt of others) {
      expect((await refusal(attach({ receipt, idempotency_key: "k" }, made))).kind).toBe("key_reused");
    }
    Object.assign(made.world, { isDown: true, effectKeys: [] });
    for (const receipt of [NOTE, ...others, new File([NOTE.text], "a.txt")]) {
      await refusal(attach({ receipt }, made));
    }
    const keys = made.world.effectKeys;
    expect([new Set(keys).size, keys[4]]).toEqual([4, keys[0]]);
  });

  for (const [name, target] of [["claim_sign", { id: "1" }], ["claim_sign_many", { ids: ["1"] }]]) {
    it(`share no confirmation of ${name}, whose question holds no file`, async () => {
      const { kit, world } = uploads();
      const lines = [{ cents: 5, receipt: NOTE }];
      const asked = await refusal(kit.call(name, { ...target, contract: NOTE, note: "n", lines }));
      const [{ args }] = asked.allowed_next_actions;
      expect([args, asked.details]).toEqual([
        { ...target, note: "n", lines: [{ cents: 5 }], confirm_token: expect.any(String) },
        { files: ["contract", "lines"] },
      ]);
      for (const contract of others) {
        expect((await refusal(kit.call(name, { ...args, lines, contract }))).details.changed).toBe(true);
      }
      await kit.call(name, { ...args, lines, contract: new File([NOTE.text], "a.txt") });
      expect(world.done.length).toBe(1);
    });
  }
});

describe("a declaration with a file", () => {
  const list = { title: "", input: z.object({ like: z.file() }), execute: () => ({ items: [] }) };
  const resource = (fields) => () =>
    defineResource({ name: "a", states: ["b"], view: z.object({}), load: () => null, ...fields });
  const mistakes = [
    [() => taking(z.object({ a: z.file().max(25 * MIB + 1) })), "25 MiB at most; lower its maximum"],
    [
      () => taking(v.object({ a: v.pipe(v.file(), v.maxSize(26 * MIB)) })),
      "25 MiB at most; lower its maximum",
    ],
    [() => taking(z.file()), "it is not an object"],
    [() => taking(v.object({ a: v.blob() })), "a blob has no name; use a file"],
    [resource({ view: z.object({ a: z.array(z.file()) }) }), "it has a file; return files as `attachments`"],
    [resource({ list }), "the next page could not repeat"],
  ];
  mistakes.forEach(([declare, message], index) =>
    it(`throws at start-up (${index}): ${message}`, () => expect(declare).toThrow(message))
  );
});
