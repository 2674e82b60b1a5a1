import { describe, expect, it } from "#testing";
import {
  createKit,
  defineCapability,
  defineLifecycle,
  defineResource,
  manifestOf,
  withJsonSchema,
} from "@afford/chat-kit";
import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";
import { invoices } from "../../fixtures/invoices.ts";

const execute = () => ({ state: "paid", view: {}, data: {}, id: "1" });
const pay = { from: "open", to: "paid", title: "Pay", execute };
const bill = (fields: object = {}, move: object = {}) =>
  defineResource({
    name: "bill",
    states: ["open", "paid"],
    view: z.object({}),
    load: () => null,
    transitions: { pay: { ...pay, ...move } },
    ...fields,
  } as never);
const capability = (fields: object) =>
  defineCapability({ name: "ping", title: "Ping", view: z.object({}), execute, ...fields });
const positional = (...positional: string[]) =>
  bill({}, {
    positional,
    input: z.object({ note: z.string(), tags: z.array(z.string()), now: z.boolean() }),
  });
const CIRCLE = {
  type: "object",
  properties: { a: { $ref: "#/$defs/b" } },
  $defs: { b: { $ref: "#/properties/a" } },
};
const wideUnion = () => ({
  anyOf: Array.from({ length: 150 }, () => ({ properties: { a: { type: "string" } } })),
});
const kitOf = (options: object) => createKit({ ctx: {}, principal: () => "me", ...options });

const lifecycle = defineLifecycle({
  states: ["open", "held", "paid"],
  initial: "open",
  terminal: ["paid"],
  transitions: [{ name: "hold", from: "open", to: "held" }, {
    name: "pay",
    from: "held",
    to: ["paid", "open"],
  }],
});
const onLifecycle = { states: undefined, lifecycle };

describe("a mistake in a declaration", () => {
  const mistakes: [() => unknown, string][] = [
    [() => bill({}, { to: "payed" }), 'Cannot define "bill_pay": state "payed" is not one of open, paid'],
    [() => bill(onLifecycle, { from: "opne" }), '"bill_pay": state "opne" is not one of open, held, paid'],
    [
      () => positional("id"),
      '"bill_pay": positional "id" is not a field of its input, which has note, tags, now',
    ],
    [() => positional("note", "note"), 'positional "note" is named twice'],
    [() => positional("now"), 'positional "now" is a boolean, which is always a flag'],
    [
      () => positional("tags", "note"),
      'positional "tags" is a list, which takes all the words that are left',
    ],
    [() => bill({}, { positional: "note" }), "`positional` must be a list"],
    [() => bill({}, { input: withJsonSchema(z.object({}), CIRCLE) }), "leads only back to itself"],
    [
      () => bill({}, { input: withJsonSchema(z.object({}), { allOf: [wideUnion(), wideUnion()] }) }),
      "more than 20000 combinations",
    ],
    [() => bill({}, { from: [] }), '"bill_pay": `from` and `to` need a state each'],
    [() => bill(onLifecycle), '"bill_pay": the lifecycle has no move from "open" to "paid"; add it there'],
    [() => bill(onLifecycle, { from: "paid", to: "open" }), '"bill_pay": state "paid" is terminal'],
    [
      () => defineLifecycle({ ...lifecycle.definition, terminal: ["held"] }),
      '"pay": state "held" is terminal',
    ],
    [
      () => defineLifecycle({ ...lifecycle.definition, initial: "new" as never }),
      'state "new" is not one of',
    ],
    [() => bill({ states: undefined }), '"bill": it needs either `states` or `lifecycle`'],
    [() => bill({ load: undefined }), '"bill": it needs `load`'],
    [() => bill({}, { execute: undefined }), '"bill_pay": it needs `execute`'],
    [() => bill({ transitions: { list: pay } }), '"bill_list": "list" is reserved'],
    [() => bill({ queries: { get: pay } }), '"bill_get": "get" is reserved'],
    [
      () => bill({ queries: { pay: { title: "P", execute } } }),
      '"bill_pay": it is both a transition and a query',
    ],
    [() => bill({ name: "Bill" }), 'the name "Bill" is not snake_case'],
    [() => bill({ transitions: { payNow: pay } }), '"bill_payNow": the name "payNow" is not snake_case'],
    [() => bill({ name: "b".repeat(61) }), "the name has 65 characters; shorten it to 64"],
    [() => bill({}, { input: z.string() }), '"bill_pay": its input can\'t be used: it is not an object'],
    [() => bill({}, { input: { note: z.string() } }), "it is not a schema; pass one such as z.object"],
    [() => bill({}, { input: v.object({ id: v.string() }) }), '"bill_pay": its input declares "id"'],
    ...["if_version", "idempotency_key", "confirm_token", "kit_x"].map((name): [() => unknown, string] => [
      () => capability({ input: z.object({ [name]: z.string() }) }),
      `"ping": its input declares "${name}"`,
    ]),
    [() => bill({ ui: { payy: "ui://x" } }), '"bill": ui key "payy" is not one of get, pay'],
    [() => bill({ ui: { get: "https://x" } }), 'ui "https://x" is not a ui:// URI'],
    [() => bill({}, { scopes: ["a b"] }), 'scope "a b" is not one OAuth scope'],
    [() => bill({ view: mini.object({}) }), "gives no JSON Schema; wrap it in withJsonSchema(schema, json)"],
    [() => bill({ view: z.object({ a: z.map(z.string(), z.string()) }) }), "a map has no JSON Schema form"],
    [() => bill({}, { input: v.object({ a: v.set(v.string()) }) }), "a set has no JSON Schema form"],
    [() => capability({ readOnly: true, confirm: "Sure?" }), '"ping": it is a read'],
    [
      () => kitOf({ resources: [bill()], capabilities: [capability({ name: "bill_pay" })] }),
      '"bill_pay": the name collides',
    ],
    [() => kitOf({ resources: [{ name: "bill" }] }), '"bill": pass it through defineResource'],
    [
      () => kitOf({ resources: [bill({ idScope: () => "t" })] }),
      '"bill" has an `idScope`, so set `tenant`, or a `callerId`',
    ],
    [() => kitOf({ ledger: Promise.resolve() }), "await postgresLedger() or sqliteLedger() first"],
    [() => kitOf({ principal: undefined }), "it needs `principal`"],
    [() => kitOf({ lockTimeoutMs: NaN }), "must be positive numbers"],
  ];
  for (const [declare, message] of mistakes) it(`throws ${message}`, () => expect(declare).toThrow(message));
});

describe("a declaration", () => {
  it("may name `id` in the input of create and of a stateless capability", async () => {
    const input = z.object({ id: z.string() });
    const echo = ({ id }) => ({ id, state: "open", view: {}, data: {} });
    const kit = kitOf({
      resources: [bill({ create: { title: "New", input, execute: echo } })],
      capabilities: [capability({ input, execute: echo })],
    });
    expect(await kit.call("bill_create", { id: "b7" })).toMatchObject({ id: "b7", state: "open" });
    expect(await kit.call("ping", { id: "p7" })).toMatchObject({ id: "p7", state: "-" });
  });

  it("answers for its lifecycle", () => {
    expect([lifecycle.can("open", "held"), lifecycle.can("open", "paid")]).toEqual([true, false]);
    expect(lifecycle.next("held")).toEqual(["paid", "open"]);
    expect(lifecycle.definition.states.filter(lifecycle.isTerminal)).toEqual(["paid"]);
  });

  it("reaches the manifest as plain JSON, with its own card or else get's", () => {
    const extras = {
      tags: ["money"],
      meta: { since: new Date(0) },
      scopes: ["pay"],
      annotations: { openWorldHint: true },
    };
    const list = { title: "Bills", execute };
    const kit = kitOf({
      resources: [
        bill({ list, ui: { get: "ui://bill", list: "ui://bills" } }, { ...extras, confirm: "Pay?" }),
      ],
    });
    expect(kit.get("bill_pay")).toMatchObject({
      ...extras,
      meta: { since: "1970-01-01T00:00:00.000Z" },
      kind: "transition",
      from: ["open"],
      to: ["paid"],
      confirms: true,
      annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: true },
    });
    expect(kit.list().map(({ ui }) => ui!.resource_uri)).toEqual(["ui://bill", "ui://bills", "ui://bill"]);
    const manifest = manifestOf(invoices().kit);
    expect(JSON.parse(JSON.stringify(manifest))).toStrictEqual(manifest);
  });
});
