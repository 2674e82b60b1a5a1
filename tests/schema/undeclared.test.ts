import { describe, expect, it } from "#testing";
import { withJsonSchema } from "@afford/chat-kit";
import { createTestClient, expectRefusal } from "@afford/chat-kit/testing";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { echoKit } from "../fixtures/echo.ts";
import { store } from "../fixtures/store.ts";
import { refusal } from "../support/promises.ts";
import { seeded } from "../support/random.ts";
import { SURFACES } from "../support/surfaces.ts";

const MEANT_CENTS = 'amount: unknown field, did you mean "cents"? If not, leave it out';
const FROM_CLIENTS = {
  wait_for_previous: true,
  sessionId: "s",
  action: "sendMessage",
  chatInput: "Refund 5",
  toolCallId: "c1",
  _meta: { a: 1 },
};
const Refund = z.object({ cents: z.int().optional() });

const ZOD = {
  required: z.int(),
  optional: z.int().optional(),
  default: z.int().default(0),
  object: (fields) => z.object(fields),
  list: (item) => z.array(item),
  tag: (value) => z.literal(value),
  union: (a, b) => z.union([a, b]),
  finish: (schema) => schema,
};
const LIBRARIES = {
  zod: ZOD,
  valibot: {
    ...ZOD,
    required: v.number(),
    optional: v.optional(v.number()),
    default: v.optional(v.number(), 0),
    object: (fields) => v.object(fields),
    list: (item) => v.array(item),
    tag: (value) => v.literal(value),
    union: (a, b) => v.union([a, b]),
  },
  ArkType: {
    ...ZOD,
    required: "number",
    optional: "number?",
    default: "number = 0",
    object: (fields) => type(fields),
    list: (item) => item.array(),
    tag: (value) => type.unit(value),
    union: (a, b) => a.or(b),
  },
  "JSON Schema": {
    ...ZOD,
    finish: (schema) => withJsonSchema(schema, z.toJSONSchema(schema, { io: "input" })),
  },
  // This form requires a field that has a default, and sets `additionalProperties: false`.
  "JSON Schema of the output": { ...ZOD, finish: (schema) => withJsonSchema(schema, z.toJSONSchema(schema)) },
};

/** A random object's fields and value. Each undeclared key in it is added to `refused` or to `ignored`. */
function randomObject(random, library, path: string[], found) {
  const [fields, value, leftOut] = [{}, {}, []];
  for (const name of ["cents", "days", "share"].slice(0, 1 + random.int(3))) {
    const kind = random.pick(["required", "optional", "default"]);
    fields[name] = library[kind];
    const sent = kind === "required" ? 1 : random.pick([0, 1, 2, "3", undefined, null, " "]);
    if (sent !== undefined) value[name] = sent;
    if ([undefined, null, " "].includes(sent)) leftOut.push(name);
  }
  if (path.length < 4 && random.chance(0.7)) {
    const kind = random.pick(["object", "list", "union"]);
    const inner = randomObject(random, library, [...path, "inner", ...kind === "list" ? ["0"] : []], found);
    const object = library.object({ ...inner.fields, ...kind === "union" && { by: library.tag("card") } });
    const other = () => library.object({ by: library.tag("cash"), coins: library.optional });
    fields.inner = kind === "list"
      ? library.list(object)
      : kind === "union"
      ? library.union(other(), object)
      : object;
    value.inner = kind === "list" ? [inner.value] : { ...inner.value, ...kind === "union" && { by: "card" } };
  }
  if (random.chance(0.5)) {
    const sent = value.amount = random.pick([500, 0, false, "x", [], {}, null, ""]);
    const at = [...path, "amount"].join(".");
    if (leftOut.length && sent !== null && sent !== "") found.refused[at] = leftOut;
    else found.ignored.push(at);
  }
  return { fields, value };
}

describe("an undeclared argument of a write", () => {
  for (const [name, library] of Object.entries(LIBRARIES)) {
    it(`is refused exactly when it has a value and its own object left out an optional field: ${name}`, async () => {
      const outcomes = new Set();
      for (let seed = 0; seed < 120; seed++) {
        const found = { refused: {}, ignored: [] };
        const { fields, value } = randomObject(seeded(seed), library, [], found);
        const { kit } = echoKit(library.finish(library.object(fields)));
        const { ignored = [], details } = await kit.call("echo", value).catch((error) => error);
        const refused = Object.fromEntries(
          (details?.issues ?? []).map((
            { path, message },
          ) => [path, message.match(/(?<=")\w+(?=")/g)?.sort()]),
        );
        expect({ seed, refused }).toEqual({ seed, refused: found.refused });
        if (!details) {
          expect({ seed, ignored: ignored.sort() }).toEqual({ seed, ignored: found.ignored.sort() });
        }
        outcomes.add(details ? "refused" : ignored.length ? "ignored" : "clean");
      }
      expect(outcomes.size).toBe(3);
    });
  }

  for (const [name, open] of Object.entries(SURFACES)) {
    it(`never turns a refund of 500 into a full refund: ${name}`, async () => {
      const surface = await open(echoKit(Refund).kit);
      const { body } = await surface.call("echo", { amount: 500 }, "ada").finally(surface.close);
      expect(body.error).toMatchObject({ code: "INVALID_INPUT", message: MEANT_CENTS });
    });
  }

  it("is refused with no repair too, and is still dropped from a read", async () => {
    expect(await echoKit(Refund, { repair: false }).message({ amount: 500 })).toBe(MEANT_CENTS);
    expect(await echoKit(Refund, { repair: false }).parsed({ amount: null })).toEqual({});
    expect((await echoKit(Refund, { readOnly: true }).kit.call("echo", { amount: 500 })).ignored).toEqual([
      "amount",
    ]);
  });

  it("is refused in JSON text, in a lone item, after many blank keys, and beside other mistakes", async () => {
    const { message } = echoKit(z.object({ lines: z.array(Refund) }));
    const blanks = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`k${index}`, null]));
    for (const lines of ['[{"amount":5}]', { amount: 5 }, [{ ...blanks, amount: 5 }]]) {
      expect(await message({ lines })).toBe(`lines.0.${MEANT_CENTS}`);
    }
    expect(await echoKit(Refund.extend({ days: z.int() })).message({ days: "x", amount: 5 }))
      .toBe(`days: expected an integer, received "x"; ${MEANT_CENTS}`);
  });

  it("is refused if the alternative that a union chose would drop it", async () => {
    const Defaulted = z.object({ cents: z.int().default(0) });
    const unions = [
      z.union([Refund, z.object({ amount: z.int() })]),
      v.union([v.object({ cents: v.optional(v.number()) }), v.object({ amount: v.number() })]),
      LIBRARIES["JSON Schema"].finish(z.union([Defaulted, z.object({ amount: z.int() })])),
    ];
    for (const union of unions) {
      expect(await echoKit(union).message({ amount: 500 })).toMatch(
        /^amount: not accepted .* did you mean "cents"\?/,
      );
    }
    const partOrAll = z.union([z.object({ cents: z.int() }), z.object({ all: z.boolean().default(true) })]);
    expect(await echoKit(partOrAll).message({ cents: "500" })).toBe(
      'cents: expected an integer, received "500"',
    );
    expect(await echoKit(z.union([z.object({ amount: z.int() }), Refund])).parsed({ amount: 5 })).toEqual({
      amount: 5,
    });
  });

  it("is refused behind a preprocess step or a fallback, unless the step gives it a declared name", async () => {
    for (
      const lenient of [z.preprocess((sent) => sent, Refund), Refund.catch({}), Refund.catch({}).nullable()]
    ) {
      expect(await echoKit(z.object({ a: lenient })).message({ a: { amount: 5 } })).toBe(`a.${MEANT_CENTS}`);
    }
    const renamed = z.preprocess(
      ({ amount }) => ({ cents: amount }),
      Refund.extend({ note: z.string().optional() }),
    );
    expect(await echoKit(renamed).parsed({ amount: 5 })).toEqual({ cents: 5 });
  });

  it("is dropped if a client added it, also by a strict schema, and even if it looks like a field", async () => {
    const fields = {
      cents: z.int().optional(),
      session_id: z.string().optional(),
      meta: z.string().optional(),
    };
    for (
      const input of [
        z.object(fields),
        z.strictObject(fields),
        v.strictObject({}),
        type({ "+": "reject", "cents?": "number" }),
      ]
    ) {
      for (const declared of [{}, { repair: false }, { repair: false, readOnly: true }]) {
        const { data, ignored } = await echoKit(input, declared).kit.call("echo", FROM_CLIENTS);
        expect([data, ignored]).toEqual([{}, Object.keys(FROM_CLIENTS)]);
      }
    }
    expect(await echoKit(z.object({ action: z.string() })).parsed(FROM_CLIENTS)).toEqual({
      action: "sendMessage",
    });
    expect(await echoKit(z.object({ a: Refund })).message({ a: { action: "half" } })).toContain(
      "a.action: unknown",
    );
  });

  it("is dropped if only the kit's own arguments were left out", async () => {
    const { kit } = store({ ship: { idempotencyKey: "optional" } });
    expect((await kit.call("order_ship", { id: "o1", amount: 5 })).ignored).toEqual(["amount"]);
  });

  it("is refused in a bulk call, in a grouped tool and in an inner call", async () => {
    const { kit, world } = store({ ship: { input: Refund } });
    expect((await refusal(kit.call("order_ship_many", { ids: ["o1"], amount: 5 }))).message).toBe(
      MEANT_CENTS,
    );

    const client = await createTestClient(kit, { tools: "grouped" });
    const result = await client.call("order", { action: "ship", id: "o1", amount: 5 }).finally(
      client.close,
    );
    expect(expectRefusal(result, "INVALID_INPUT").message).toBe(MEANT_CENTS);
    expect(world.log).toEqual([]);

    world.hooks.order_ship = ({ call }) => call("stock_take", { id: "tea", amount: 2 });
    expect((await refusal(kit.call("order_ship", { id: "o1" }))).message).toContain('did you mean "count"?');
    expect(world.data.stock.tea.view.left).toBe(2);
  });
});
