import { describe, expect, it } from "#testing";
import { withJsonSchema } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { connectKit } from "@afford/chat-kit/remote";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { echoKit } from "../fixtures/echo.ts";
import { ADA, count, invoices } from "../fixtures/invoices.ts";
import { start } from "../support/processes.ts";
import { refusal } from "../support/promises.ts";
import { INFO } from "../support/servers.ts";
import { SURFACES } from "../support/surfaces.ts";

const plain = (json) => withJsonSchema(z.any(), json);
const cents = { cents: { type: "integer" } };

const STRICT = {
  zod: z.strictObject({ cents: z.int().optional() }),
  valibot: v.strictObject({ cents: v.optional(v.number()) }),
  ArkType: type({ "+": "reject", "cents?": "number.integer" }),
  "a union": z.union([z.strictObject({ cents: z.int().optional() }), z.strictObject({ percent: z.int() })]),
};

describe("a key that a strict schema does not declare", () => {
  const plainStrict = plain({ type: "object", properties: cents, additionalProperties: false });
  const unevaluated = plain({ allOf: [{ properties: cents }], unevaluatedProperties: false });
  for (const [library, schema] of Object.entries({ ...STRICT, "JSON Schema": plainStrict, unevaluated })) {
    it(`is refused by name on a write, unless it is blank, and dropped on a read: ${library}`, async () => {
      expect(await echoKit(schema).message({ amount: 500 })).toBe(
        'amount: unknown field, did you mean "cents"? If not, leave it out',
      );
      expect(await echoKit(schema).message({ cents: 5, amount: 500 })).toBe(
        "amount: unknown field, expected only cents",
      );
      expect(await echoKit(schema).kit.call("echo", { amount: null, memo: " " }))
        .toMatchObject({ data: {}, ignored: ["amount", "memo"] });
      expect((await echoKit(schema, { readOnly: true }).kit.call("echo", { amount: 500 })).ignored).toEqual([
        "amount",
      ]);
    });
  }

  it("is refused inside a list, and inside JSON text", async () => {
    const { message } = echoKit(z.object({ lines: z.array(STRICT.zod) }));
    for (const lines of [[{}, { cents: 1, amount: 5 }], '[{},{"cents":1,"amount":5}]']) {
      expect(await message({ lines })).toBe("lines.1.amount: unknown field, expected only cents");
    }
  });

  it("is only dropped where the converter says `false` of an object that drops it", async () => {
    const schema = z.object({ cents: z.int() });
    const { kit } = echoKit(withJsonSchema(schema, z.toJSONSchema(schema)));
    expect(await kit.call("echo", { cents: "5", toolCallId: "c" })).toMatchObject({
      data: { cents: 5 },
      ignored: ["toolCallId"],
    });
  });
});

describe("`repair: false`", () => {
  for (const [library, schema] of Object.entries(STRICT)) {
    it(`validates JSON exactly as it was sent: ${library}`, async () => {
      for (
        const { message, parsed } of [
          echoKit(schema, { repair: false }),
          echoKit(schema, {}, { repair: false }),
        ]
      ) {
        for (const value of [null, "", "5"]) expect(await message({ cents: value })).toContain("cents");
        for (const value of [null, ""]) {
          expect(await message({ amount: value })).toContain("amount: unknown field");
        }
        expect(await parsed({ cents: 5 })).toEqual({ cents: 5 });
      }
    });
  }

  it("on a kit gives way to a capability's own, and throws when it is misspelt", async () => {
    expect(await echoKit(STRICT.zod, { repair: true }, { repair: false }).parsed({ cents: "5" })).toEqual({
      cents: 5,
    });
    expect(() => echoKit(STRICT.zod, {}, { repairs: false })).toThrow("`repairs` is not an option");
  });

  it("still converts paths and query strings, also behind an edge", async () => {
    const input = z.strictObject({
      n: z.int(),
      on: z.boolean(),
      ids: z.array(z.int()),
      by: z.object({ age: z.int(), code: z.string() }),
    });
    const { kit } = echoKit(input, { route: { method: "POST", path: "/echo/:n" } }, { repair: false });
    const owner = createHttpFetchHandler(kit, INFO);
    const edge = await connectKit({
      baseUrl: "http://localhost/api/kit",
      fetch: (url, init) => owner(new Request(url, init)),
    });
    const data = { n: 5, on: false, ids: [7], by: { age: 3, code: "12" } };
    for (const served of [kit, edge]) {
      const post = async (target: string) =>
        await (await createHttpFetchHandler(served, INFO)(
          new Request(`http://localhost/api/kit/${target}`, { method: "POST" }),
        )).json();
      expect((await post("echo/5?on=false&ids=7&by[age]=3&by[code]=12")).data).toEqual(data);
      expect((await post('echo/5?on=&ids=7&by={"age":"3","code":""}')).error.message).toMatch(
        /^on: .*; by\.age: /,
      );
    }
  });

  it("still converts flags", async () => {
    const args = ["echo", "--json", "--n", "5", "--ids", "7", "--by", '{"age":3}'];
    const cli = start("tests/fixtures/echo-cli.ts", { args });
    await cli.exited;
    expect(JSON.parse(cli.output.stdout).data).toEqual({ n: 5, ids: [7], by: { age: 3 } });
  });
});

describe("`ignored`", () => {
  for (const [name, open] of Object.entries(SURFACES)) {
    it(`names a dropped argument, in the model's text too: ${name}`, async () => {
      const surface = await open(invoices().kit);
      const { body, text } = await surface.call("invoice_list", { status: "paid" }, "ada").finally(
        surface.close,
      );
      expect([body.items.length, body.ignored]).toEqual([2, ["status"]]);
      expect(text).toContain('"ignored":["status"]');
    });
  }

  const contact = z.union([z.object({ email: z.string().trim() }), z.object({ phone: z.string() })]);
  const valibotContact = v.union([v.object({ email: v.string() }), v.object({ phone: v.string() })]);
  const both = { email: "a", phone: "1" };

  it("names a key that the chosen alternative of a union dropped", async () => {
    const refund = z.union([z.object({ cents: z.int() }), z.object({ all: z.boolean().default(true) })]);
    const lists = z.object({ to: z.union(contact.options.map((option) => z.array(option))) });
    for (
      const [schema, sent, data, ignored] of [
        [refund, { cents: "500", all: true }, { all: true }, ["cents"]],
        [refund, { cents: 500 }, { cents: 500 }, undefined],
        [contact, { ...both, x: 1 }, { email: "a" }, ["x", "phone"]],
        [valibotContact, both, { email: "a" }, ["phone"]],
        [withJsonSchema(contact, z.toJSONSchema(contact, { io: "input" })), both, { email: "a" }, ["phone"]],
        [lists, { to: [both] }, { to: [{ email: "a" }] }, ["to.0.phone"]],
      ]
    ) {
      const result = await echoKit(schema).kit.call("echo", sent);
      expect([result.data, result.ignored]).toEqual([data, ignored]);
    }
  });

  it("does not name a key that a transform renamed", async () => {
    const rename = ({ email }) => ({ phone: email });
    const renamed = contact.transform(rename);
    for (
      const [schema, sent] of [
        [renamed, { email: "a" }],
        [z.union([contact.options[0].transform(rename), contact.options[1]]), { email: "a" }],
        [z.object({ to: contact }).transform(({ to }) => ({ to: rename(to) })), { to: { email: "a" } }],
        [v.pipe(valibotContact, v.transform(rename)), { email: "a" }],
        [v.object({ to: v.pipe(valibotContact, v.transform(rename)) }), { to: { email: "a" } }],
        [withJsonSchema(renamed, z.toJSONSchema(contact, { io: "input" })), { email: "a" }],
      ]
    ) expect(await echoKit(schema).kit.call("echo", sent)).not.toHaveProperty("ignored");
  });

  it("has ten paths at most, is absent when empty, and is each repeat's own", async () => {
    const { kit } = echoKit(z.object({ lines: z.array(z.object({})) }));
    const call = (args = {}) => kit.call("echo", { lines: [{}], idempotency_key: "k", ...args });
    const extra = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`k${n}`, n]));
    const { ignored } = await call({ lines: [{ x: 1 }], ...extra });
    expect([ignored!.length, ignored![0]]).toEqual([10, "lines.0.x"]);
    expect(await call({ kit_later: 1 })).not.toHaveProperty("ignored");
    expect(await call({ y: 1 })).toMatchObject({ replayed: true, ignored: ["y"] });
  });
});

describe("data that the schema takes", () => {
  const open = { type: "object", properties: {} };
  const style = { style: { a: "x", b: "y" } };
  const [A, B] = [
    z.object({ style: z.object({ a: z.string() }) }),
    z.object({ style: z.object({ b: z.string() }) }),
  ];
  const side = (field: string) => ({
    properties: { style: { properties: { [field]: { type: "string" } } } },
  });
  const Left = z.object({
    a: z.string(),
    get next() {
      return Left.optional();
    },
  }).describe("left");
  const Right = z.object({
    b: z.string(),
    get next() {
      return Right.optional();
    },
  });
  const cases = {
    "an object with no fields": [plain({ type: "object", properties: { tags: open } }), {
      tags: { stage: "test" },
    }],
    "a root with no fields": [plain(open), { stage: "test" }],
    "ArkType's object": [type({ tags: "object" }), { tags: { stage: "test" } }],
    "zod's intersection": [A.describe("x").and(B), style],
    "valibot's intersection": [
      v.intersect([
        v.object({ style: v.object({ a: v.string() }) }),
        v.object({ style: v.object({ b: v.string() }) }),
      ]),
      style,
    ],
    ...Object.fromEntries(
      Object.entries({
        then: { if: { required: ["k"] }, then: { properties: cents } },
        "else, in allOf": { allOf: [{ if: false, else: { properties: cents } }, { if: true, then: {} }] },
        if: { if: { properties: cents }, then: {} },
        dependentSchemas: { dependentSchemas: { k: { properties: cents } } },
        dependentRequired: { dependentRequired: { k: ["cents"] } },
        required: { required: ["cents"] },
        unevaluatedProperties: { unevaluatedProperties: { type: "integer" } },
      }).map(([name, json]) => [
        `a field under ${name}`,
        [plain({ type: "object", properties: { k: { type: "string" } }, ...json }), { k: "a", cents: 5 }],
      ]),
    ),
    "a condition on a nested object": [plain({ ...side("a"), if: true, then: side("b") }), style],
    "a condition in a cycle": [
      plain({
        properties: cents,
        if: true,
        then: { properties: { next: { $ref: "#" } } },
        else: { properties: { next: { $ref: "#" } } },
      }),
      { next: { next: { cents: 5 } } },
    ],
    "allOf": [plain({ allOf: [side("a"), side("b")] }), style],
    "an intersection with an unknown side": [A.describe("x").and(z.object({ style: z.unknown() })), style],
    "an intersection with a loose side": [A.and(z.looseObject({})), { ...style, more: 1 }],
    "an intersection of two cycles": [Left.and(Right), {
      a: "",
      b: "",
      next: { a: "", b: "", next: { a: "", b: "" } },
    }],
    "a loose record of listed keys": [z.object({ r: z.looseRecord(z.enum(["a"]), z.int()) }), {
      r: { a: 1, b: 2 },
    }],
  };
  for (const [name, [schema, data]] of Object.entries(cases)) {
    it(`is kept whole, in an input and in a view: ${name}`, async () => {
      const result = await echoKit(schema, { view: schema }).kit.call("echo", data);
      expect([result.data, result.ignored]).toEqual([data, undefined]);
    });
  }
});

describe("a schema that coerces", () => {
  const piped = (to) => z.string().pipe(to);
  /** The schema, what is sent with what it means, and what would be misread. */
  const cases: Record<string, [unknown, [unknown, unknown][], unknown[]]> = {
    number: [z.coerce.number(), [["007", 7], [".5", 0.5], [2.5, 2.5]], [
      true,
      [],
      [5],
      "1e-999",
      "9007199254740993",
    ]],
    bigint: [z.coerce.bigint(), [[5, 5n], ["9007199254740993", 9007199254740993n]], [2 ** 53, true, "", [5]]],
    boolean: [z.coerce.boolean(), [["False", false], [1, true], ["0", false]], [
      "no",
      2,
      [],
      {},
      null,
      undefined,
    ]],
    string: [z.coerce.string(), [[5, "5"], [true, "true"], [" ", " "]], [
      null,
      undefined,
      {},
      ["a", "b"],
      2 ** 60,
    ]],
    date: [z.coerce.date(), [[1.7e12, new Date(1.7e12)], ["2026-03-04", new Date("2026-03-04")]], [
      1.7e9,
      2026,
      true,
      null,
    ]],
    nullable: [z.coerce.number().nullable(), [[null, null], ["5", 5]], [""]],
    "before null": [z.union([z.coerce.number(), z.null()]), [["5", 5]], [null]],
    "before text": [z.union([z.coerce.number(), z.string()]), [["all", "all"], ["5", 5]], [""]],
    "a pipe": [piped(z.coerce.number()), [["5", 5]], ["", "9007199254740993"]],
    "a pipe to a boolean": [piped(z.coerce.boolean()), [["true", true]], ["false", "no"]],
    "a pipe to a date": [
      piped(z.coerce.date()),
      ["2026-03-03T11:00:00+0100", "Tue, 03 Mar 2026 10:00:00 GMT", "Tue Mar 03 2026 11:00:00 GMT+0100 (CET)"]
        .map((text) => [text, new Date("2026-03-03T10:00:00Z")]),
      ["03/04/2026 10:00 GMT", "2026-03-03T10:00:00", "30 Feb 2026 10:00 GMT", "2026-02-30T10:00:00+0100"],
    ],
    "checked text to a BigInt": [z.string().regex(/^(0x[0-9a-f]+)?$/).pipe(z.coerce.bigint()), [[
      "0xff",
      255n,
    ]], [""]],
    "checked text to a number": [z.string().regex(/^(0x[0-9a-f]+)?$/).pipe(z.coerce.number()), [
      ["0xff", 255],
      ["0x0", 0],
    ], ["", "0x20000000000001"]],
    "checked text to a boolean": [z.enum(["on", "", "no"]).pipe(z.coerce.boolean()), [["on", true], [
      "",
      false,
    ]], ["no"]],
    "ArkType's numeric.parse": [type("string.numeric.parse"), [["2.5", 2.5]], ["9007199254740993"]],
    "ArkType's date.parse": [type("string.date.parse | null").array(), [[["2026-03-04", null], [
      new Date("2026-03-04"),
      null,
    ]]], [["03/04/2026"]]],
    "ArkType's text that stays text": [
      type("string.numeric"),
      [["9007199254740993", "9007199254740993"]],
      [],
    ],
    "valibot's toNumber": [v.pipe(v.string(), v.trim(), v.toNumber()), [[" 5", 5]], ["", "9007199254740993"]],
    "valibot's toBigint": [v.pipe(v.union([v.string(), v.number()]), v.toBigint()), [[5, 5n]], [2 ** 53, ""]],
    "valibot's toBoolean": [v.nullable(v.pipe(v.unknown(), v.toBoolean())), [[true, true], [null, null]], [
      "false",
    ]],
    "valibot's toDate": [v.pipe(v.string(), v.toDate()), [["2026-03-04", new Date("2026-03-04")]], [
      "03/04/2026",
    ]],
  };
  for (const [name, [field, read, misread]] of Object.entries(cases)) {
    it(`gives what was meant, or refuses: ${name}`, async () => {
      const { parsed, message } = echoKit(
        name.startsWith("valibot")
          ? v.object({ a: field })
          : name.startsWith("ArkType")
          ? type({ a: field })
          : z.object({ a: field }),
      );
      for (const [a, meant] of read) expect(await parsed({ a })).toEqual({ a: meant });
      for (const a of misread) {
        expect([a, await message({ a })]).toEqual([a, expect.stringMatching(/^a(\.0)?: /)]);
      }
    });
  }
});

describe("text that stands for a value", () => {
  it("is no item of a list where it says that there is none", async () => {
    const { message, parsed } = echoKit(z.object({ tags: z.array(z.string()).optional() }));
    for (const tags of ["null", "None", "undefined", '"a"', "{}"]) {
      expect(await message({ tags })).toContain("tags: expected an array");
    }
    expect(await parsed({ tags: ["null"] })).toEqual({ tags: ["null"] });
  });

  it("is refused where parsing would round a number in it", async () => {
    const { message, parsed } = echoKit(z.object({ a: z.record(z.string(), z.unknown()) }));
    for (const number of ["12345678901234567890", "-9007199254740993", "1e999"]) {
      for (const sent of [{ a: `{"id":${number}}` }, `{"a":{"id":${number}}}`]) {
        expect(await message(sent)).toContain(`the number ${number} would be rounded`);
      }
    }
    const a = { id: '"12345678901234567890', atoms: 6e23, on: true };
    expect(await parsed({ a: JSON.stringify(a) })).toEqual({ a });
  });

  it("is parsed for a union of two objects, or of two lists", async () => {
    const { parsed } = echoKit(z.object({
      to: z.union([z.object({ iban: z.string() }), z.object({ card: z.int() })]),
      ids: z.union([z.array(z.string()), z.array(z.int())]),
    }));
    expect(await parsed({ to: '{"card":"4"}', ids: "[1]" })).toEqual({ to: { card: 4 }, ids: [1] });
  });
});

describe("an id", () => {
  it("with a NUL, or past 8,192 characters, is refused before load", async () => {
    const { kit, world } = invoices();
    const message = async (id: string) => (await refusal(kit.call("invoice_pay", { id }, ADA))).message;
    expect(await message("i2\0")).toBe("id: expected text without a NUL character");
    expect(await message("i".repeat(8193))).toBe("id: expected 8192 characters at most, received 8193");
    expect(count(world, "load")).toBe(0);
    expect(await message("i".repeat(8192))).toContain("There is no invoice");
    expect(await echoKit(z.object({ id: z.string() })).message({ id: "\0" })).toContain("NUL");
  });
});
