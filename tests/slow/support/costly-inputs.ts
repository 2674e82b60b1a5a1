// Sends large and awkward arguments. It runs in a process of its own, whose heap and time are capped.
import process from "node:process";
import type { ChatKitError } from "@afford/chat-kit";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { echoKit } from "../../fixtures/echo.ts";
import { randomObject } from "../../support/random-inputs.ts";
import { type Random, seeded } from "../../support/random.ts";

const keys = (count: number, value: unknown = 1, prefix = "field") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${prefix}_${n}`, value]));
const underLongKey = (item: unknown) => ({ r: { ["k".repeat(100_000)]: Array(50_000).fill(item) }, n: "1" });
const lists = z.object({ r: z.record(z.string(), z.array(z.int())), n: z.int() });
const optional = keys(20, z.string().optional(), "filed_");
const branch = (name: string) =>
  z.object({ [name]: z.int().optional(), next: z.lazy(() => chain).optional() });
const chain = z.union([branch("a"), branch("b")]);

const CASES = {
  "a long key over many items": [lists, underLongKey(1)],
  "the same, with every item to repair": [lists, underLongKey("1")],
  "the same, with every item wrong": [lists, underLongKey("x")],
  "the same, with a check of the author's": [lists.refine(() => true), underLongKey("x")],
  "the same, coerced": [
    z.object({ r: z.record(z.string(), z.array(z.coerce.number())) }),
    underLongKey(true),
  ],
  "the same, with stray keys": [
    z.object({ r: z.record(z.string(), z.array(z.strictObject({}))) }),
    underLongKey({ a: 1 }),
  ],
  "the same in valibot": [
    v.object({ r: v.record(v.string(), v.array(v.number())), n: v.number() }),
    underLongKey("1"),
  ],
  "the same in ArkType": [type({ r: { "[string]": "number[]" }, n: "number" }), underLongKey(1)],
  "many undeclared keys": [z.object(optional), keys(200_000)],
  "many undeclared keys of a strict object": [z.strictObject(optional), keys(200_000)],
  "many objects with one each": [z.object({ a: z.array(z.object(optional)) }), {
    a: Array(200_000).fill({ field_x: 1 }),
  }],
  "a deep value of a recursive union": [chain, Array(60).fill(0).reduce((next) => ({ next }), {})],
  "long text for a number": [z.object({ a: z.number(), b: z.coerce.number() }), {
    a: `${"1".repeat(2e6)}x`,
    b: `${"0".repeat(2e6)}x`,
  }],
  "long white space for a list": [z.object({ a: z.array(z.int()) }), { a: `${" ".repeat(4e6)}x` }],
};

/** The same value with one part mangled, or repeated many times. */
function mangled(value: unknown, random: Random): unknown {
  if (typeof value === "object" && value && random.chance(0.7)) {
    const key = random.pick(Object.keys(value));
    if (key) return Object.assign(structuredClone(value), { [key]: mangled(value[key], random) });
  }
  return random.pick([
    () => JSON.stringify(value),
    () => Array(5000).fill(value),
    () => keys(5000, value),
    () => random.pick(["[", " ", "0", '"', "1e", "\\"]).repeat(50_000),
    () => ({ ["k".repeat(50_000)]: Array(2000).fill(value) }),
    () => Array(random.int(80)).fill(0).reduce((a) => random.pick([[a], { a }]), value),
    () => null,
  ])();
}

async function send(name: string, { kit }: ReturnType<typeof echoKit>, args: unknown) {
  const began = performance.now();
  const outcome = await kit.call("echo", args).then(() => "ok", (error: ChatKitError) => error.code);
  if (outcome !== "ok" && outcome !== "INVALID_INPUT") throw new Error(`${name}: ${outcome}`);
  console.log(`${name}: ${outcome} in ${Math.round(performance.now() - began)} ms`);
}

const silent = { view: z.null(), execute: () => ({ data: null }) };
for (const [name, [schema, args]] of Object.entries(CASES)) await send(name, echoKit(schema, silent), args);
for (let seed = 0; seed < Number(process.argv[2]); seed++) {
  const random = seeded(seed);
  const { zod, valibot, make } = randomObject(random, 3, true);
  // zod throws where the two sides of an intersection disagree, which is no fault of the kit's.
  const onError = (error) => /Unmergable/.test(error.message) || (console.error(error), process.exit(1));
  const { kit } = echoKit(random.pick([zod, valibot]), silent, { onError });
  for (let round = 0; round < 4; round++) await kit.call("echo", mangled(make(), random)).catch(() => {});
}
console.log("done");
