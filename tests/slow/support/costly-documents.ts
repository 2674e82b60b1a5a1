// Loads and calls OpenAPI documents that are costly if any work grows faster than its input.
import { expect } from "../../support/bdd.ts";
import { body, documentOf, integer, ref, string } from "../../support/openapi-documents.ts";
import { kitOverStandIn } from "../../support/rest-api.ts";

const times = (length: number, make) => Array.from({ length }, (_, at) => make(at));
const nested = (depth: number, wrap, value) => times(depth, () => value = wrap(value)).at(-1);
const chain = (length: number, make, last?) => ({
  ...Object.fromEntries(times(length, (at) => [`S${at}`, make(ref(`S${at + 1}`), at)])),
  [`S${length}`]: last ?? { type: "object", properties: { name: string } },
});
const field = (schema: object) => body({ properties: { v: schema } });

/** Makes each call, which is either sent as it is given, or sent as `outcome`, or refused. */
async function check(
  operation: object,
  schemas: object,
  calls: [args: object, outcome?: unknown][],
  paths = {},
) {
  const document = documentOf({ "/a": { post: { operationId: "a", ...operation } }, ...paths }, { schemas });
  const { sent, close, findings } = await kitOverStandIn(document);
  expect(findings).toEqual([]);
  for (const [args, outcome = args] of calls) {
    expect(await sent("a", args).then(({ body }) => JSON.parse(body), ({ code }) => code)).toEqual(outcome);
  }
  await close();
}
const REFUSED = "INVALID_INPUT";

const CASES = {
  async "formats"() {
    await check(field({ ...string, format: "url" }), {}, [[{
      v: `https://${"invoices".repeat(9)}.example.net?sv=1`,
    }]]);
    await check(field({ ...string, format: "uri" }), {}, [[{
      v: `data:text/plain,${"a".repeat(5_000_000)}`,
    }]]);
  },
  async "patterns"() {
    for (const pattern of ["^(a+)+$", "^(a|a)*$", "^((a*)){20}$", "a*a*a*a*a*a*a*a*a*b", "a+$"]) {
      await check(field({ ...string, pattern }), {}, [[{ v: `${"a".repeat(500_000)}!` }]]);
    }
    await check(field({ patternProperties: { "^(a+)+$": string } }), {}, [[{
      v: { [`${"a".repeat(60)}!`]: 1 },
    }]]);
  },
  async "a recursive filter"() {
    const operator = (op: string) => ({
      type: "object",
      properties: { of: { type: "array", items: ref("Filter") }, op: { enum: [op] } },
    });
    const leaf = { type: "object", required: ["is"], properties: { is: { ...integer, minimum: 0 } } };
    const Filter = {
      oneOf: [...["and", "or", "not"].map((op) => ({ ...operator(op), required: ["op"] })), leaf],
    };
    const filter = (is) => ({ v: nested(30, (inner) => ({ of: [inner], op: "not" }), { is }) });
    await check(field(ref("Filter")), { Filter }, [[filter(1)], [filter("1"), filter(1)], [
      filter(-1),
      REFUSED,
    ]]);
  },
  async "shared parts"() {
    for (const keyword of ["allOf", "anyOf"]) {
      const schemas = chain(60, (next) => ({ [keyword]: [next, next] }));
      await check(field(ref("S0")), schemas, [[{ v: { name: "x" } }], [{ v: { name: [] } }, REFUSED]]);
      await check(field(ref("S0")), { ...schemas, S60: string }, [[{ v: "x" }], [{ v: [] }, REFUSED]]);
    }
    const schemas = chain(
      60,
      (next, at) => ({ allOf: [next, { allOf: [next], properties: { [`f${at}`]: string } }] }),
    );
    await check(body(ref("S0")), schemas, [[{ name: "x", f7: "y" }]]);
    await check(field(ref("S0")), schemas, [[{ v: { name: "x", f7: "y" } }]]);
  },
  async "too many combinations"() {
    const either = (at) => ({ oneOf: ["a", "b"].map((name) => ({ properties: { [name + at]: string } })) });
    const { findings, close } = await kitOverStandIn(
      documentOf({ "/a": { post: field({ allOf: times(40, either) }) } }),
    );
    await close();
    expect(findings[0].message).toContain("combinations");
  },
  async "linked schemas"() {
    const deep = nested(40, (next) => ({ next }), { name: "x" });
    await check(body(ref("S0")), chain(5000, (next) => ({ properties: { name: string, next } })), [[deep]]);
    const heirs = chain(500, (next, at) => ({ allOf: [next, { properties: { [`f${at}`]: string } }] }));
    await check(field(ref("S0")), heirs, [[{ v: { name: "x", f7: "y" } }]]);
    const linked = chain(500, (next, at) => ({
      type: "object",
      properties: {
        name: string,
        next,
        ...Object.fromEntries([7, 31, 101].map((step) => [`by${step}`, ref(`S${(at * step + 3) % 500}`)])),
      },
    }), { properties: { next: ref("S0") } });
    const paths = Object.fromEntries(times(50, (at) => [`/p${at}`, { post: body(ref(`S${at}`)) }]));
    await check(body(ref("S0")), linked, [[deep], [{ next: { name: [] } }, REFUSED]], paths);
  },
  async "many invalid items"() {
    await check(field({ type: "array", items: integer }), {}, [
      [{ v: times(200_000, () => "x") }, REFUSED],
      [{ v: times(1000, String) }, { v: times(1000, Number) }],
    ]);
  },
  async "a long key over many items of a form"() {
    const form = body({ properties: { v: {} } }, "application/x-www-form-urlencoded");
    await check(form, {}, [[{ v: { ["k".repeat(200_000)]: times(100_000, () => 1) } }, REFUSED]]);
  },
};

for (const [name, run] of Object.entries(CASES)) {
  if (process.argv[2] && process.argv[2] !== name) continue;
  const start = Date.now();
  await run();
  console.log(`${name}: ${Date.now() - start} ms`);
}
console.log("done");
