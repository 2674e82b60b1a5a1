import { describe, expect, it } from "#testing";
import { createKit, defineCapability, defineResource, type Schema, withJsonSchema } from "@afford/chat-kit";
import { createTestClient } from "@afford/chat-kit/testing";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { scope, type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";
import { ERAS, httpClient } from "../support/clients.ts";
import { type Random, seeded } from "../support/random.ts";
import { serveKit } from "../support/servers.ts";

const zodTree = z.object({
  name: z.string(),
  get kids() {
    return z.array(zodTree);
  },
}).meta({ id: "Tree" });
const valibotTree = v.object({ name: v.string(), kids: v.array(v.lazy(() => valibotTree)) });
const arkTree = scope({ tree: { name: "string", kids: "tree[]" } }).export().tree;

const miniSchema = mini.object({
  at: mini.iso.datetime(),
  size: mini._default(mini.number(), 3),
  mail: mini.email(),
  pair: mini.tuple([mini.string(), mini.number()]),
  maybe: mini.nullable(mini.literal("x")),
  tree: zodTree,
});

/** The same awkward schema in each library. */
const AWKWARD: Record<string, Schema> = {
  zod: z.object({
    at: z.date(),
    size: z.number().default(3),
    mail: z.email().transform((mail) => mail.toLowerCase()),
    pair: z.tuple([z.string(), z.number()]),
    maybe: z.literal("x").nullable(),
    tree: zodTree,
  }).meta({ id: "Awkward" }),
  valibot: v.object({
    at: v.date(),
    size: v.optional(v.number(), 3),
    mail: v.pipe(
      v.string(),
      v.trim(),
      v.email(),
      v.check(() => true),
      v.transform((mail) => mail.toLowerCase()),
    ),
    pair: v.strictTuple([v.string(), v.number()]),
    maybe: v.nullable(v.literal("x")),
    tree: valibotTree,
  }),
  ArkType: type({
    at: "Date",
    size: "number = 3",
    mail: type("string.email").pipe((mail) => mail.toLowerCase()),
    pair: ["string", "number"],
    maybe: "'x' | null",
    tree: arkTree,
  }),
  withJsonSchema: withJsonSchema(miniSchema, mini.toJSONSchema(miniSchema, { io: "input" })),
};

const tree = (depth: number) => ({ name: "n", kids: depth ? [tree(depth - 1)] : [] });

function kitOf(input: Schema | undefined, view: Schema, data?: () => unknown) {
  const execute = (given: unknown) => ({ data: data ? data() : given });
  const capability = defineCapability({ name: "it", title: "It", input, view, execute });
  return createKit({ capabilities: [capability], ctx: {}, principal: () => "me" });
}

/** The rules of an input schema that every host takes, each broken one by name. */
function faults(schema, at = "root"): string[] {
  const broken = {
    reference: ["$schema", "$id", "$ref", "$defs", "definitions"].some((key) => key in schema),
    combinator: "oneOf" in schema || "allOf" in schema || at === "root" && "anyOf" in schema,
    "root object": at === "root" && (schema.type !== "object" || !schema.properties),
    "type array": Array.isArray(schema.type),
    const: "const" in schema,
    items: schema.type === "array" && (schema.items?.constructor !== Object || "prefixItems" in schema),
    lookaround: /\(\?<?[=!]/.test(schema.pattern),
  };
  const children = [
    ...Object.values(schema.properties ?? {}),
    ...schema.anyOf ?? [],
    schema.items,
    schema.additionalProperties,
  ];
  return [
    ...Object.keys(broken).filter((rule) => broken[rule]).map((rule) => `${at}: ${rule}`),
    ...children.filter((child) => typeof child === "object").flatMap((child) => faults(child, `${at}/child`)),
  ];
}

const ajv = addFormats(new Ajv2020({ strict: true }));

describe("advertised schemas", () => {
  for (const [library, schema] of Object.entries(AWKWARD)) {
    it(`follow the rules of every host, and work with every client: ${library}`, async () => {
      const kit = kitOf(schema, schema);
      const { input_schema } = kit.get("it")!;
      expect(faults(input_schema)).toEqual([]);
      expect(input_schema.properties!.at).toMatchObject({ type: "string", format: "date-time" });
      expect(input_schema.required).not.toContain("size");

      const args = {
        at: "2026-03-04T09:30:00.000Z",
        mail: "a@b.co",
        pair: ["a", 1],
        maybe: null,
        tree: tree(6),
      };
      expect(ajv.validate(input_schema, args)).toBe(true);
      const server = await serveKit(kit);
      try {
        for (const era of ERAS) {
          const client = await httpClient(era, server.mcp);
          const good = await client.callTool({ name: "it", arguments: args });
          const bad = await client.callTool({ name: "it", arguments: { ...args, mail: "no" } });
          await client.close();
          expect(good.structuredContent.data).toEqual({ ...args, size: 3 });
          expect(bad.structuredContent.error.details.issues[0].path).toBe("mail");
        }
      } finally {
        await server.close();
      }
    });
  }

  it("flatten a union or an intersection of objects, which the original still validates", async () => {
    const union = z.union([
      z.object({ by: z.literal("a"), n: z.number() }),
      z.object({ by: z.literal("b"), m: z.string() }),
    ]);
    const kit = kitOf(union, z.unknown());
    expect(kit.get("it")!.input_schema).toEqual({
      type: "object",
      properties: { by: { type: "string", enum: ["a", "b"] }, n: { type: "number" }, m: { type: "string" } },
      required: ["by"],
    });
    await expect(kit.call("it", { by: "a", m: "x" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
    const both = v.intersect([v.object({ a: v.string() }), v.object({ b: v.string() })]);
    expect(kitOf(both, z.unknown()).get("it")!.input_schema.required!.toSorted()).toEqual(["a", "b"]);
  });

  it("have properties when empty, and no pattern that a host can't compile", async () => {
    expect(kitOf(undefined, z.unknown()).get("it")!.input_schema).toEqual({ type: "object", properties: {} });
    const kit = kitOf(
      z.object({
        a: z.string().regex(/^(?!x)/),
        b: z.string().regex(/^b$/).optional(),
        c: z.json().optional(),
      }),
      z.unknown(),
    );
    const { properties } = kit.get("it")!.input_schema;
    expect([properties!.a, properties!.b]).toEqual([{ type: "string" }, { type: "string", pattern: "^b$" }]);
    expect(faults(kit.get("it")!.input_schema)).toEqual([]);
    await expect(kit.call("it", { a: "x" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });

  it("let no undeclared field out, in any library", async () => {
    const json = {
      type: "object",
      properties: { a: { type: "array", items: { properties: { b: { type: "number" } } } } },
    };
    const views = [
      z.object({ a: z.array(z.object({ b: z.number() })) }),
      v.object({ a: v.array(v.object({ b: v.number() })) }),
      type({ a: type({ b: "number" }).array() }),
      withJsonSchema(z.any(), json),
    ];
    for (const view of views) {
      const { data } = await kitOf(undefined, view, () => ({ a: [{ b: 1, secret: 2 }], secret: 3 })).call(
        "it",
        {},
      );
      expect(data).toEqual({ a: [{ b: 1 }] });
    }
  });

  it("spend under 700 bytes of a tool's output schema on the kit's own part", async () => {
    const execute = () => ({ items: [] });
    const view = z.unknown();
    const thing = defineResource({
      name: "thing",
      states: ["a"],
      view,
      load: () => null,
      list: { title: "L", execute },
    });
    const client = await createTestClient(createKit({ resources: [thing], ctx: {}, principal: () => "me" }));
    const { tools } = await client.mcp.listTools().finally(client.close);
    expect(tools).toHaveLength(2);
    for (const tool of tools) expect(JSON.stringify(tool.outputSchema).length).toBeLessThan(700);
  });
});

/** A random view, in zod and in valibot, with a maker of values that both take. */
function randomView(random: Random, depth: number): [z.ZodType, v.GenericSchema, () => unknown] {
  const leaves: [z.ZodType, v.GenericSchema, unknown[]][] = [
    [z.string().min(2), v.pipe(v.string(), v.minLength(2)), ["ab", "😀😀", " x "]],
    [z.string().max(2).trim(), v.pipe(v.string(), v.minLength(2), v.trim()), ["a ", "  "]],
    [z.url(), v.pipe(v.string(), v.url()), ["https://例え.test/a b", "https://a.test"]],
    [z.iso.datetime({ local: true }), v.pipe(v.string(), v.isoDateTime()), ["2026-01-01T10:00"]],
    [z.date(), v.date(), [new Date(0), new Date(2e12)]],
    [z.bigint(), v.bigint(), [1n, -(2n ** 80n)]],
    [z.int().multipleOf(5), v.pipe(v.number(), v.integer()), [5, -0]],
    [z.enum(["a", "b"]), v.picklist(["a", "b"]), ["a", "b"]],
    [z.literal([1, "one"]), v.picklist([1, "one"]), [1, "one"]],
    [z.unknown(), v.unknown(), [undefined, null, { a: [1n] }]],
    [z.undefined(), v.undefined(), [undefined]],
    [
      z.string().transform((s) => s ? s.length : undefined),
      v.pipe(v.string(), v.transform((s) => s ? s.length : undefined)),
      ["", "a"],
    ],
    [z.string().pipe(z.coerce.date()), v.pipe(v.string(), v.toDate()), ["2026-01-01"]],
    [z.number().default(1), v.optional(v.number(), 1), [undefined, 2]],
    [z.number().catch(0), v.fallback(v.number(), 0), ["no", 2]],
    [zodTree, valibotTree, [tree(0), tree(3)]],
  ];
  if (depth === 0 || random.chance(0.2)) {
    const [zod, valibot, values] = random.pick(leaves);
    return [zod, valibot, () => random.pick(values)];
  }
  const [[z1, v1, one], [z2, v2, two]] = random.times(2, () => randomView(random, depth - 1));
  return random.pick<ReturnType<typeof randomView>>([
    [z.object({ a: z1, b: z2 }), v.object({ a: v1, b: v2 }), () => ({ a: one(), b: two(), extra: 1 })],
    [z.array(z1), v.array(v1), () => random.times(random.int(3), one)],
    [z.tuple([z1, z2]), v.tuple([v1, v2]), () => [one(), two()]],
    [z.record(z.string(), z1), v.record(v.string(), v1), () => ({ k: one() })],
    [z.union([z1, z2]), v.union([v1, v2]), () => random.pick([one, two])()],
    [z1.optional(), v.optional(v1), () => random.chance(0.5) ? undefined : one()],
    [z1.nullable(), v.nullable(v1), () => random.chance(0.5) ? null : one()],
  ]);
}

describe("random views", () => {
  it("always give a result that satisfies the advertised output schema, and a portable input schema", async () => {
    for (let seed = 0; seed < 120; seed++) {
      const [zod, valibot, make] = randomView(seeded(seed), 3);
      for (const [view, input] of [[zod, z.object({ a: zod })], [valibot, v.object({ a: valibot })]]) {
        const kit = kitOf(undefined, view, make);
        const satisfies = ajv.compile(kit.get("it")!.output_schema);
        for (let round = 0; round < 5; round++) {
          satisfies(await kit.call("it", {}));
          expect({ seed, errors: satisfies.errors }).toEqual({ seed, errors: null });
        }
        expect({ seed, faults: faults(kitOf(input, view).get("it")!.input_schema) }).toEqual({
          seed,
          faults: [],
        });
      }
    }
  });
});
