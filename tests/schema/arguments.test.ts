import { describe, expect, it } from "#testing";
import { createKit, defineCapability, type Schema, withJsonSchema } from "@afford/chat-kit";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";
import { ERAS, stdioClient } from "../support/clients.ts";
import { ADA, invoices } from "../fixtures/invoices.ts";
import { refusal } from "../support/promises.ts";
import { seeded } from "../support/random.ts";
import { direct, SURFACES } from "../support/surfaces.ts";

/** A kit whose one capability answers with what its `execute` was given. */
function echo(input: Schema) {
  const seen: unknown[] = [];
  const execute = (data: unknown) => (seen.push(data), { data });
  const capability = defineCapability({
    name: "echo",
    title: "Echo",
    readOnly: true,
    input,
    view: z.unknown(),
    execute,
  });
  const kit = createKit({ capabilities: [capability], ctx: {}, principal: () => "me" });
  return {
    kit,
    parsed: (args: unknown) => kit.call("echo", args).then(() => seen.at(-1)),
    message: async (args: unknown) => (await refusal(kit.call("echo", args))).message,
  };
}

const zodClaim = z.object({
  title: z.string(),
  cents: z.int().optional(),
  urgent: z.boolean().optional(),
  tags: z.array(z.string()).optional(),
  payee: z.object({ name: z.string(), share: z.number().optional() }).optional(),
  kind: z.enum(["travel", "meal"]).optional(),
  note: z.string().optional(),
  due: z.iso.date().optional(),
  project: z.string().nullable().optional(),
});
const valibotClaim = v.object({
  title: v.string(),
  cents: v.optional(v.pipe(v.number(), v.integer())),
  urgent: v.optional(v.boolean()),
  tags: v.optional(v.array(v.string())),
  payee: v.optional(v.object({ name: v.string(), share: v.optional(v.number()) })),
  kind: v.optional(v.picklist(["travel", "meal"])),
  note: v.optional(v.string()),
  due: v.optional(v.pipe(v.string(), v.isoDate())),
  project: v.nullish(v.string()),
});
const arkClaim = type({
  title: "string",
  "cents?": "number.integer",
  "urgent?": "boolean",
  "tags?": "string[]",
  "payee?": { name: "string", "share?": "number" },
  "kind?": "'travel' | 'meal'",
  "note?": "string",
  "due?": /^\d{4}-\d\d-\d\d$/,
  "project?": "string | null",
});
const described = (schema: z.ZodType) =>
  withJsonSchema(mini.pipe(mini.unknown(), schema), z.toJSONSchema(schema, { io: "input" }));

/** Each library's claim, and the same three levels down. */
const LIBRARIES: Record<string, [Schema, Schema]> = {
  zod: [zodClaim, z.object({ batch: z.object({ claims: z.array(zodClaim) }) })],
  valibot: [valibotClaim, v.object({ batch: v.object({ claims: v.array(valibotClaim) }) })],
  ArkType: [arkClaim, type({ batch: { claims: arkClaim.array() } })],
  withJsonSchema: [
    described(zodClaim),
    described(z.object({ batch: z.object({ claims: z.array(zodClaim) }) })),
  ],
};

const taxi = (fields: object = {}) => ({ title: "Taxi", ...fields });

/** What is sent, and what `execute` gets. */
const READ: [unknown, object][] = [
  [taxi({ tags: '["a","b"]' }), taxi({ tags: ["a", "b"] })],
  [taxi({ tags: "a" }), taxi({ tags: ["a"] })],
  [taxi({ payee: '{"name":"Cab"}' }), taxi({ payee: { name: "Cab" } })],
  [taxi({ payee: '{"name":7,"share":"0.5","x":1}' }), taxi({ payee: { name: "7", share: 0.5 } })],
  ['{"title":"Taxi"}', taxi()],
  [taxi({ cents: "1250", urgent: "false" }), taxi({ cents: 1250, urgent: false })],
  [taxi({ cents: " -3 ", urgent: "True" }), taxi({ cents: -3, urgent: true })],
  [{ title: 42 }, { title: "42" }],
  [taxi({ note: null }), taxi()],
  [taxi({ due: "" }), taxi()],
  [taxi({ cents: "", urgent: " ", kind: "", tags: "" }), taxi()],
  [taxi({ kind: "Travel" }), taxi({ kind: "travel" })],
  [taxi({ toolCallId: "c1" }), taxi()],
  [taxi({ urgent: true, urgnet: false, nota: "four letters" }), taxi({ urgent: true })],
  [taxi({ project: null }), taxi({ project: null })],
  [taxi({ note: "" }), taxi({ note: "" })],
  [taxi({ note: '["a"]' }), taxi({ note: '["a"]' })],
  [taxi({ cents: "5", note: "", project: "null" }), taxi({ cents: 5, note: "", project: "null" })],
];

/** What is sent, and the words that its refusal has. */
const REFUSED: [unknown, string[]][] = [
  [taxi({ cents: "1,250" }), ["cents", 'received "1,250"']],
  ...["0x10", "010", "1.5", "9007199254740993", "Infinity", true].map((
    cents,
  ): [unknown, string[]] => [taxi({ cents }), ["cents"]]),
  [taxi({ urgent: "maybe" }), ["urgent"]],
  [taxi({ urgent: 1 }), ["urgent"]],
  [{ title: 9007199254740992 }, ["title"]],
  [{ title: 1.1 }, ["title"]],
  [taxi({ due: "03/04/2026" }), ["due"]],
  [taxi({ tags: "a, b" }), ["tags"]],
  [taxi({ tags: '["a"' }), ["tags"]],
  [taxi({ urgnet: true }), ["urgnet", '"urgent"']],
  [taxi({ NOTE: "x" }), ["NOTE", '"note"']],
  [taxi({ payee: '{"name":"Cab","shrae":1}' }), ["shrae", '"share"']],
  [{ title: null }, ["title"]],
  [taxi({ kind: "hotel" }), ["kind", "travel", "meal"]],
];

describe("arguments as models and hosts send them", () => {
  for (const [library, [flat, deep]] of Object.entries(LIBRARIES)) {
    const nest = (claim: unknown) => ({ batch: { claims: [taxi(), claim] } });

    it(`are read where they have one reading, at any depth: ${library}`, async () => {
      for (const [sent, parsed] of READ) {
        expect([sent, await echo(flat).parsed(sent)]).toStrictEqual([sent, parsed]);
        expect([sent, await echo(deep).parsed(nest(sent))]).toStrictEqual([sent, nest(parsed)]);
      }
    });

    it(`are otherwise refused with the field and the cause, at any depth: ${library}`, async () => {
      for (const [sent, words] of REFUSED) {
        for (const word of words) expect(await echo(flat).message(sent)).toContain(word);
        expect(await echo(deep).message(nest(sent))).toMatch(
          new RegExp(`^batch\\.claims\\.1\\.(payee\\.)?${words[0]}: `),
        );
      }
      expect(await echo(flat).message(null)).toBe("title: required, expected a string");
    });

    it(`are never changed when they are valid, nor is the caller's object: ${library}`, async () => {
      const { parsed } = echo(flat);
      for (let seed = 0; seed < 200; seed++) {
        const random = seeded(seed);
        const text = () =>
          random.pick(["", " ", "12", "true", "null", "[]", '{"a":1}', " Travel ", "1,5", "2026-01-01"]);
        const fields = {
          cents: random.int(9) - 4,
          urgent: random.chance(0.5),
          tags: random.times(random.int(3), text),
          payee: { name: text() },
          note: text(),
          project: random.pick([null, text()]),
        };
        const valid = {
          title: text(),
          ...Object.fromEntries(Object.entries(fields).filter(() => random.chance(0.7))),
        };
        expect(await parsed(structuredClone(valid))).toStrictEqual(valid);
        const mixed = Object.freeze({ ...structuredClone(valid), kind: "MEAL" });
        expect(await parsed(mixed)).toStrictEqual({ ...valid, kind: "meal" });
      }
    });
  }

  for (const [name, open] of Object.entries(SURFACES)) {
    it(`get the same answers: ${name}`, async () => {
      const { kit } = echo(zodClaim);
      const surface = await open(kit);
      try {
        for (const sent of [...READ, ...REFUSED].map(([sent]) => sent).concat(null, undefined)) {
          const [got, wanted] = await Promise.all(
            [surface, direct(kit)].map((one) => one.call("echo", sent, "t")),
          );
          expect({ ...got.body, at: 0 }).toEqual({ ...wanted.body, at: 0 });
        }
      } finally {
        await surface.close();
      }
    });
  }

  for (const era of ERAS) {
    it(`may be JSON text or null on stdio: ${era} client`, async () => {
      const client = await stdioClient(era, "tests/fixtures/invoices-stdio.ts", { env: { TOKEN: "ada" } });
      const call = (name: string, args: unknown) => client.callTool({ name, arguments: args as never });
      const results = await Promise.all([call("invoice_get", '{"id":"i1"}'), call("invoice_list", null)])
        .finally(() => client.close());
      expect(results.map((result) => result.structuredContent)).toMatchObject([{ id: "i1" }, {
        next_cursor: "2",
      }]);
    });
  }
});

describe("repair", () => {
  it('never reads a blank as zero, nor "false" as true, even where the schema coerces', async () => {
    const { parsed, message } = echo(z.object({
      n: z.coerce.number(),
      m: z.coerce.number().default(5),
      b: z.coerce.boolean().optional(),
      d: z.coerce.date().optional(),
    }));
    expect(await parsed({ n: "7", m: "", b: "false", d: null })).toEqual({ n: 7, m: 5, b: false });
    for (const n of ["", " ", null]) expect(await message({ n })).toContain("n: expected a number");
    expect(await message({ n: 1, d: "03/04/2026" })).toContain("d: expected an ISO date");
  });

  it("runs the author's transform once on a good call, async checks or not", async () => {
    let runs = 0;
    const counted = (text: string) => (runs++, text.length);
    const schemas = [
      z.object({ a: z.string().transform(counted) }),
      z.object({ a: z.string().transform(counted), b: z.string().refine(() => Promise.resolve(true)) }),
      v.objectAsync({
        a: v.pipeAsync(v.string(), v.checkAsync(() => Promise.resolve(true)), v.transform(counted)),
      }),
    ];
    for (const schema of schemas) {
      for (const a of ["123", 123]) {
        runs = 0;
        expect(await echo(schema).parsed({ a, b: "" })).toMatchObject({ a: 3 });
        expect(runs).toBe(1);
      }
    }
  });

  it("leaves alone what the author's own preprocessing takes", async () => {
    const renamed = z.preprocess((args) => ({ cents: args.amount }), z.object({ cents: z.number() }));
    expect(await echo(renamed).parsed({ amount: 3 })).toEqual({ cents: 3 });
    const dollars = z.preprocess(
      (value) => typeof value === "string" ? Number(value) * 100 : value,
      z.number(),
    );
    expect(await echo(z.object({ a: dollars, b: z.number() })).parsed({ a: "2", b: "2" })).toEqual({
      a: 200,
      b: 2,
    });
  });

  it("keeps the words of the author's own checks, and drops a blank that one refuses", async () => {
    const { parsed, message } = echo(
      z.object({ code: z.string().refine((code) => code === "x", "Use x").optional() }),
    );
    expect(await message({ code: "y" })).toBe("code: Use x");
    expect(await parsed({ code: "" })).toEqual({});
  });

  it("makes a Date of an ISO string, and refuses one that could be another day", async () => {
    for (
      const schema of [
        z.object({ at: z.array(z.date()) }),
        v.object({ at: v.array(v.date()) }),
        type({ at: "Date[]" }),
      ]
    ) {
      const { parsed, message } = echo(schema);
      const at = [new Date("2026-03-04T07:30:00Z"), new Date("2026-03-04T00:00:00Z"), new Date(0)];
      expect(await parsed({ at: ["2026-03-04T09:30:00+02:00", "2026-03-04", new Date(0)] })).toEqual({ at });
      for (const bad of ["2026-03-04T09:30:00", "2026-02-30", "03/04/2026", 0]) {
        expect(await message({ at: [bad] })).toContain("at.0: expected an ISO date");
      }
    }
  });

  it("follows a union's tag, and refuses what has two readings", async () => {
    const { parsed, message } = echo(z.discriminatedUnion("by", [
      z.object({ by: z.literal("card"), number: z.string() }),
      z.object({ by: z.literal("cash"), number: z.number(), size: z.enum(["m", "M"]).optional() }),
    ]));
    expect(await parsed({ by: "Card", number: 12 })).toEqual({ by: "card", number: "12" });
    expect(await parsed({ by: "cash", number: "12" })).toEqual({ by: "cash", number: 12 });
    expect(await message({ by: "cash", number: 1, size: "m " })).toContain("size");
    expect(await message({ by: "cheque", number: 1 })).toBe(
      'by: expected "card" or "cash", received "cheque"',
    );
  });

  it("drops undeclared keys from a strict object, and keeps those of an open one", async () => {
    const sent = { a: 1, b: 2, kit_later: 3 };
    for (const strict of [z.strictObject({ a: z.number() }), v.strictObject({ a: v.number() })]) {
      expect(await echo(strict).parsed(sent)).toEqual({ a: 1 });
    }
    for (
      const open of [
        z.looseObject({ a: z.number() }),
        v.looseObject({ a: v.number() }),
        z.record(z.string(), z.number()),
      ]
    ) {
      expect(await echo(open).parsed(sent)).toEqual({ a: 1, b: 2 });
    }
  });

  it("makes __proto__ harmless, wherever it stands", async () => {
    const { parsed } = echo(z.looseObject({ any: z.unknown(), text: z.looseObject({}) }));
    const trap = '{"__proto__":{"admin":true},"n":1}';
    const result = await parsed(
      JSON.parse(`{"__proto__":{"admin":true},"any":[${trap}],"text":${JSON.stringify(trap)}}`),
    );
    expect(JSON.stringify(result)).toBe('{"any":[{"n":1}],"text":{"n":1}}');
    expect([result.admin, result.text.admin, ({} as { admin?: true }).admin]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  it("takes 64 levels and refuses 65, a cycle, or more as JSON text", async () => {
    const { parsed, message } = echo(z.object({ a: z.array(z.unknown()) }));
    const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);
    const cycle: unknown[] = [];
    cycle.push(cycle, cycle);
    expect(await parsed({ a: JSON.parse(nested(63)) })).toBeDefined();
    for (const a of [JSON.parse(nested(64)), nested(64), nested(100_000), cycle]) {
      expect(await message({ a })).toContain("64 levels");
    }
  });

  it("names a handful of issues, and never repeats a long value", async () => {
    for (
      const schema of [
        z.object({ a: z.array(z.email()) }),
        v.object({ a: v.array(v.pipe(v.string(), v.email())) }),
      ]
    ) {
      const error = await refusal(echo(schema).kit.call("echo", { a: Array(5000).fill("x".repeat(500)) }));
      expect(error.message.match(/a\.\d+:/g)).toHaveLength(5);
      expect(JSON.stringify(error).length).toBeLessThan(8000);
    }
  });

  it("reads the kit's own arguments too, and never drops a misspelt one in silence", async () => {
    const { kit, world } = invoices();
    world.rows.set("7", world.rows.get("i2")!);
    expect(await kit.call("invoice_note", { id: 7, if_version: null, confirm_token: "" }, ADA)).toMatchObject(
      { id: "7" },
    );
    const message = async (args: unknown) => (await refusal(kit.call("invoice_note", args, ADA))).message;
    expect(await message({ id: "7", idempotencyKey: "k" })).toContain('did you mean "idempotency_key"');
    expect(await message({ ID: "7" })).toContain('did you mean "id"');
    expect(await message({ id: " " })).toBe("id: required, expected a string");
    expect(await message({ id: ["7"] })).toBe("id: expected a string, received an array");
    expect(await message([])).toBe("expected the arguments as one JSON object");
  });
});
