import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import type { Random } from "./random.ts";

/** One random schema in three libraries, and a maker of values that it often takes. */
export interface Generated {
  zod;
  valibot;
  /** Absent where ArkType has no such schema. */
  ark?: unknown;
  make(): unknown;
}

const TEXTS = [
  "",
  " ",
  "a",
  "AB",
  " ab ",
  "12",
  "null",
  "true",
  "[]",
  '{"a":1}',
  "é",
  "2026-03-04T09:30:00Z",
];
/** Too short to misspell each other. */
const KEYS = ["a", "b", "c", "d"];

function leaf(random: Random): Generated {
  const junk = [...TEXTS, 0, 1.5, true, null, [], [{ a: 1 }], { a: { b: 1 }, z: 2 }];
  const [zod, valibot, ark, values] = random.pick<[unknown, unknown, unknown, unknown[]]>([
    [z.string(), v.string(), "string", TEXTS],
    [z.string().regex(/^ab?$/i), v.pipe(v.string(), v.regex(/^ab?$/i)), /^ab?$/i, TEXTS.slice(2, 5)],
    [z.string().regex(/^\p{L}+$/u), v.pipe(v.string(), v.regex(/^\p{L}+$/u)), undefined, ["é", "a"]],
    [z.string().regex(/^[\w-.]\_?/), v.pipe(v.string(), v.regex(/^[\w-.]\_?/)), undefined, ["a", "."]],
    [z.string().startsWith("a"), v.pipe(v.string(), v.startsWith("a")), undefined, ["a", "ab"]],
    [z.string().trim().max(2).regex(/^a/), v.pipe(v.string(), v.trim(), v.maxLength(2)), undefined, [
      " ab ",
      "a",
    ]],
    [z.iso.datetime(), v.pipe(v.string(), v.isoTimestamp()), undefined, TEXTS.slice(-1)],
    [z.number().multipleOf(0.01), v.number(), "number", [0.07, 3]],
    [z.int(), v.pipe(v.number(), v.integer()), "number.integer", [0, 12]],
    [z.boolean(), v.boolean(), "boolean", [true, false]],
    [z.enum(["a", "AB"]), v.picklist(["a", "AB"]), "'a' | 'AB'", ["a", "AB"]],
    [z.literal("a"), v.literal("a"), "'a'", ["a"]],
    [z.unknown(), v.unknown(), "unknown", junk],
    [z.looseObject({}), v.looseObject({}), "object", [{}, junk.at(-1)]],
    [
      z.string().transform((text) => text.length),
      v.pipe(v.string(), v.transform((text) => text.length)),
      undefined,
      TEXTS,
    ],
  ]);
  return { zod, valibot, ark, make: () => structuredClone(random.pick(values)) };
}

/** A random object schema. Unless `extra`, its values have only the keys that it declares. */
export function randomObject(random: Random, depth: number, extra: boolean): Generated {
  const fields = KEYS.filter(() => random.chance(0.5))
    .map((key) => ({ key, optional: random.chance(0.4), ...randomSchema(random, depth - 1, extra) }));
  const shapeOf = (fieldOf) => Object.fromEntries(fields.map((field) => [field.key, fieldOf(field)]));
  const kind = random.pick(["object", "object", "strictObject", "looseObject"]);
  const zod = z[kind](shapeOf(({ zod, optional }) => optional ? zod.optional() : zod));
  const ark = fields.map(({ key, optional, ark }) => [optional ? `${key}?` : key, ark]);
  return {
    zod: random.chance(0.5) ? zod.describe("described") : zod,
    valibot: v[kind](shapeOf(({ valibot, optional }) => optional ? v.optional(valibot) : valibot)),
    ark: fields.every(({ ark }) => ark) ? type.raw(Object.fromEntries(ark)) : undefined,
    make: () => ({
      ...extra && random.chance(0.3) && { [random.pick(KEYS)]: leaf(random).make() },
      ...Object.fromEntries(
        fields.filter(({ optional }) => !optional || random.chance(0.6)).map((one) => [one.key, one.make()]),
      ),
    }),
  };
}

function merged(a, b) {
  if (![a, b].every((value) => value?.constructor === Object)) return a ?? b;
  return Object.fromEntries(
    Object.keys({ ...a, ...b }).map((key) => [key, key in a ? merged(a[key], b[key] ?? a[key]) : b[key]]),
  );
}

function randomSchema(random: Random, depth: number, extra: boolean): Generated {
  if (depth <= 0 || random.chance(0.25)) return leaf(random);
  const inner = () => randomSchema(random, depth - 1, extra);
  const object = () => randomObject(random, depth, extra);
  const union = (a: Generated, b: Generated) => ({
    zod: z.union([a.zod, b.zod]),
    valibot: v.union([a.valibot, b.valibot]),
    ark: a.ark && b.ark && type.raw([a.ark, "|", b.ark]),
    make: () => random.pick([a, b]).make(),
  });
  return random.pick<() => Generated>([
    object,
    () => union(inner(), inner()),
    () => union(object(), object()),
    (a = object(), b = object()) => ({
      zod: a.zod.and(b.zod),
      valibot: v.intersect([a.valibot, b.valibot]),
      make: () => merged(a.make(), b.make()),
    }),
    ({ zod, valibot, ark, make } = inner()) => ({
      zod: z.array(zod),
      valibot: v.array(valibot),
      ark: ark && type.raw([ark, "[]"]),
      make: () => random.times(random.int(3), make),
    }),
    (a = inner(), b = inner()) => ({
      zod: z.tuple([a.zod, b.zod]),
      valibot: v.tuple([a.valibot, b.valibot]),
      make: () => [a.make(), b.make()],
    }),
    ({ zod, valibot, ark, make } = inner(), listed = random.chance(0.5)) => ({
      zod: listed ? z.partialRecord(z.enum(KEYS), zod) : z.record(z.string(), zod),
      valibot: v.record(listed ? v.picklist(KEYS) : v.string(), valibot),
      ark: ark && type.raw({ "[string]": ark }),
      make: () => ({ [random.pick(KEYS)]: make() }),
    }),
    ({ zod, valibot, ark, make } = inner()) => ({
      zod: zod.nullable(),
      valibot: v.nullable(valibot),
      ark: ark && type.raw([ark, "|", "null"]),
      make: () => random.chance(0.3) ? null : make(),
    }),
  ])();
}
