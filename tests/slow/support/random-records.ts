import { createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";
import { type Random, seeded } from "../../support/random.ts";

/** A schema, and a maker of values that it gives back unchanged. */
type Generated = { schema; make(): unknown };

const TEXTS = ["", " ", "a", " a ", "12", "null", "one\r\ntwo\n", "é😀", '{"a":1}', "2027-03-04"];
const LEAVES: [unknown, unknown[]][] = [
  [z.string(), TEXTS],
  [z.string().min(1).max(300), TEXTS.slice(1)],
  [z.email(), ["A@example.com"]],
  [z.number(), [0, -1.5, 0.1 + 0.2, 1e-7, 1e21]],
  [z.int(), [0, 1999, -5, Number.MAX_SAFE_INTEGER]],
  [z.boolean(), [true, false]],
  [z.enum(["a", "", "null"]), ["a", "", "null"]],
  [z.literal([1, 2]), [1, 2]],
  [z.iso.date(), ["2027-03-04", "0999-01-01"]],
  [z.iso.datetime({ offset: true }), ["2027-03-04T09:30:15.250Z", "2027-10-31T02:30:00+01:00"]],
  [z.union([z.string(), z.number()]), ["5", 5, ""]],
  [z.array(z.enum(["x", "y"])), [[], ["y", "x"]]],
  [z.record(z.string(), z.int()), [{}, { "a b": 1 }]],
  [z.unknown(), ["", "5", 0, false, null, [], { a: null }]],
];
const KEYS = ["title", "amount", "body", "other"];

function randomObject(random: Random, depth: number, tag = {}): Generated {
  const fields = KEYS.filter((_, index) => !index || random.chance(0.6)).map((key) => {
    const { schema, make } = randomSchema(random, depth - 1);
    const [kind, fallback] = [random.pick(["required", "required", "optional", "default"]), make()];
    // A default that looks like a date is not advertised, so a form can't know of it.
    if (kind === "required" || /\d{4}/.test(JSON.stringify(fallback))) return { key, make, schema };
    return { key, kind, make, schema: schema[kind](fallback) };
  });
  const tags = Object.entries(tag).map(([key, value]) => [key, z.literal(value)]);
  return {
    schema: z.object(Object.fromEntries([...tags, ...fields.map(({ key, schema }) => [key, schema])])),
    make: () => ({
      ...tag,
      ...Object.fromEntries(
        fields.filter(({ kind }) => kind !== "optional" || random.chance(0.5)).map((
          one,
        ) => [one.key, one.make()]),
      ),
    }),
  };
}

function randomSchema(random: Random, depth: number): Generated {
  const inner = () => randomSchema(random, depth - 1);
  const leaf = ([schema, values] = random.pick(LEAVES)) => ({ schema, make: () => random.pick(values) });
  const nullable = ({ schema, make } = inner()) => ({
    schema: schema.nullable(),
    make: () => random.chance(0.4) ? null : make(),
  });
  if (depth <= 0) return random.chance(0.2) ? nullable(leaf()) : leaf();
  return random.pick<() => Generated>([
    leaf,
    nullable,
    () => randomObject(random, depth),
    ({ schema, make } = inner()) => ({
      schema: z.array(schema),
      make: () => random.times(random.int(3), make),
    }),
    (variants = ["a", "b"].map((kind) => randomObject(random, depth, { kind }))) => ({
      schema: z.discriminatedUnion("kind", variants.map(({ schema }) => schema)),
      make: () => random.pick(variants).make(),
    }),
  ])();
}

/** A kit with one random resource for each seed. An edit's result is kept in `saved`, and is in the state "done". */
export function randomRecords(seeds: number) {
  const saved = new Map();
  const made = Array.from({ length: seeds }, (_, seed) => {
    const random = seeded(seed);
    const { schema, make } = randomObject(random, 3);
    const [name, isPatch] = [`seed${seed}`, random.chance(0.5)];
    const views = random.times(3, make);
    const resource = defineResource({
      name,
      states: ["open", "done"],
      view: schema,
      fields: ["number", "string"].includes(schema.shape.amount?.type)
        ? { amount: { as: "money", currency: "USD", minor: schema.shape.amount.isInt === true } }
        : {},
      load: (id) => ({ state: saved.has(id) ? "done" : "open", view: views[id.slice(-1)] }),
      transitions: {
        edit: {
          from: "open",
          to: "done",
          title: "Edit",
          input: isPatch ? schema.partial() : schema,
          execute(input, { id, current }) {
            // A form leaves out an optional field that is null. A whole edit must send all the others.
            const kept = Object.entries(current.view).filter(([, value]) => isPatch || value === null);
            const view = { ...Object.fromEntries(kept), ...input };
            saved.set(id, view);
            return { state: "done", view };
          },
        },
      },
    });
    const records = views.map((view, index) => {
      const key = `${name}-${index}`;
      return { address: `#/${name}/${key}`, key, view };
    });
    return { resource, records };
  });
  const kit = createKit({ resources: made.map(({ resource }) => resource), ctx: {}, principal: () => "me" });
  return { kit, records: made.flatMap(({ records }) => records), saved };
}
