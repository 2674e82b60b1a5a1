import { describe, expect, it } from "#testing";
import { lintKit, withJsonSchema } from "@afford/chat-kit";
import { toAgentTools, toAiSdkTools } from "@afford/chat-kit/agent";
import { asSchema } from "ai";
import { Ajv2020 } from "ajv/dist/2020.js";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { echoKit } from "../fixtures/echo.ts";

const shown = (field) =>
  echoKit(field.kind === "schema" && field.reference ? v.object({ a: field }) : z.object({ a: field })).schema
    .properties!.a;

describe("an advertised input", () => {
  it("has no default that a function makes, and keeps one that is constant", () => {
    let count = 0;
    const makers = [
      () => crypto.randomUUID(),
      () => String(++count),
      () => new Date().toISOString().slice(0, 10),
    ];
    for (const make of makers) {
      for (
        const field of [
          z.string().default(make),
          z.string().prefault(make),
          z.string().catch(make),
          v.optional(v.string(), make),
        ]
      ) {
        expect(shown(field)).toEqual({ type: "string" });
      }
      expect(echoKit(type({ a: ["string", "=", make] })).schema.properties!.a).toEqual({ type: "string" });
    }
    expect(shown(z.number().default(Date.now))).toEqual({ type: "number" });
    expect(shown(z.date().default(() => new Date()))).not.toHaveProperty("default");
    expect(shown(z.object({ default: z.string().default("draft") })).properties.default.default).toBe(
      "draft",
    );
    expect([shown(z.array(z.string()).default([])).default, shown(v.optional(v.number(), 3)).default])
      .toEqual([[], 3]);
  });

  it("leaves out a pattern that a client would misread or refuse, which the server still enforces", async () => {
    for (const pattern of [/^a$/i, /^a$/m, /^\p{L}$/u, /^[\w-.]$/, /^(?<name>a)$/]) {
      expect([shown(z.string().regex(pattern)), shown(v.pipe(v.string(), v.regex(pattern)))])
        .toEqual([{ type: "string" }, { type: "string" }]);
      expect(await echoKit(z.object({ a: z.string().regex(pattern) })).message({ a: "??" })).toContain("a: ");
    }
  });

  it("says in words what it can't state as a constraint", () => {
    expect(shown(z.string().trim().min(1).max(5).describe("A code")))
      .toEqual({ type: "string", minLength: 1, description: "A code. At most 5 characters." });
    expect(shown(z.number().multipleOf(0.01))).toEqual({
      type: "number",
      description: "A multiple of 0.01.",
    });
  });

  it("does not require a field that the validator fills in", () => {
    const caught = z.object({ a: z.string().catch("x"), b: z.string() });
    for (
      const schema of [
        caught,
        caught.and(z.object({})),
        v.object({ a: v.fallback(v.string(), "x"), b: v.nullable(v.fallback(v.string(), "x")) }),
      ]
    ) expect(echoKit(schema).schema.required).toEqual(["b"]);
  });

  it("takes null for `nullable`, and compiles where a constraint has no type of its own", () => {
    const properties = {
      text: { type: "string", minLength: 1, nullable: true },
      linked: { allOf: [{ type: "string" }], nullable: true },
      any: { minimum: 3 },
      either: { type: ["string", "number"], minimum: 3 },
    };
    const passes = new Ajv2020({ strict: true }).compile(
      echoKit(withJsonSchema(z.any(), { properties })).schema,
    );
    expect(passes({ text: null, linked: null, any: "a", either: "a" })).toBe(true);
    expect([passes({ text: "" }), passes({ either: 2 })]).toEqual([false, false]);
  });

  it("lists the keys of a record that has a list of them", () => {
    const properties = { eur: { type: "boolean" }, usd: { type: "boolean" } };
    expect(shown(z.record(z.enum(["eur", "usd"]), z.boolean()))).toEqual({
      type: "object",
      properties,
      required: ["eur", "usd"],
    });
    expect(shown(v.record(v.picklist(["eur", "usd"]), v.boolean()))).toEqual({ type: "object", properties });
  });

  it("shows a time that takes no offset as such, and its refusal says what it wants", async () => {
    const { schema, message } = echoKit(
      z.object({ at: z.iso.datetime(), any: z.iso.datetime({ offset: true }).optional() }),
    );
    expect(schema.properties).toEqual({
      at: {
        type: "string",
        format: "date-time",
        pattern: "Z$",
        description: "In UTC, such as 2026-03-04T09:30:00Z.",
      },
      any: { type: "string", format: "date-time" },
    });
    expect(await message({ at: "2026-03-04T09:30:00+02:00" })).toContain(
      "expected a time in UTC, such as 2026-03-04T09:30:00Z",
    );
  });

  it("stays within 64 KB where types link to each other, and still validates at any depth", async () => {
    for (const count of [5, 7, 30]) {
      const types = Array.from({ length: count }, (_, own) =>
        z.object({
          name: z.string(),
          ...Object.fromEntries(
            Array.from({ length: count }, (_, n) => [`to${n}`, z.lazy(() => types[n]).optional()]),
          ),
        }).meta({ id: `Type${count}_${own}` }));
      const { schema, message } = echoKit(types[0]);
      expect(JSON.stringify(schema).length).toBeLessThan(64_000);
      expect(schema.properties!.to1.properties!.name).toEqual({ type: "string" });
      let deep = { name: [] } as object;
      for (let level = 0; level < 12; level++) deep = { name: "", [`to${level % count}`]: deep };
      expect(await message(deep)).toMatch(/^(to\d+\.){12}name: expected a string/);
    }
  });

  it("ends for a tuple that holds itself", () => {
    const pair = z.tuple([z.string(), z.lazy(() => pair).optional()]);
    expect(shown(pair).type).toBe("array");
  });

  it("gets a lint finding for a name or a choice that a model provider refuses", () => {
    const input = z.object({ "page[size]": z.int(), lines: z.array(z.object({ rate: z.literal([7, 19]) })) });
    expect(
      lintKit(echoKit(input).kit).filter(({ rule }) => rule.startsWith("unportable")).map(({ message }) =>
        message
      ),
    )
      .toEqual([
        expect.stringContaining('Anthropic refuses the field name "page[size]"'),
        expect.stringContaining("Gemini takes only strings as the choices of lines.rate"),
      ]);
  });

  it("reaches a model through the AI SDK with its open objects open, and the others closed", async () => {
    const { kit } = echoKit(
      z.looseObject({ tags: z.array(z.record(z.string(), z.unknown())), to: z.object({ a: z.int() }) }),
    );
    for (const schema of [toAiSdkTools(kit).echo.inputSchema, toAgentTools(kit)[0].input]) {
      const { additionalProperties, properties: { tags, to } } = await asSchema(schema).jsonSchema;
      expect([additionalProperties, tags.items.additionalProperties, to.additionalProperties]).toEqual([
        {},
        {},
        false,
      ]);
    }
  });
});
