// Checked by the compiler, never run.
import { actingAs, type Capability, createKit, initKit, type Kit } from "@afford/chat-kit";
import { connectKit } from "@afford/chat-kit/remote";
import { z } from "zod";

const { defineResource, defineCapability } = initKit<object, string>();
const is = <T>(value: T) => value;
declare const flag: boolean;
const common = { states: ["open"], view: z.object({ cents: z.int() }), load: () => null } as const;
const made = { id: "b", state: "open", view: { cents: 1 } } as const;

const bill = defineResource({
  ...common,
  name: "bill",
  create: { title: "New", internal: true, execute: () => made },
  transitions: {
    settle: { from: "open", title: "", internal: true, bulk: true, execute: (_, { current }) => current },
    note: { from: "open", title: "", internal: false, bulk: true, execute: (_, { current }) => current },
    maybe: { from: "open", title: "", internal: flag, execute: (_, { current }) => current },
  },
});
const memo = defineResource({ ...common, name: "memo", create: { title: "New", execute: () => made } });
const sweep = defineCapability({
  name: "sweep",
  title: "Sweep",
  internal: true,
  view: z.int(),
  async execute(_, { call }) {
    is<number>((await call(bill, "create", {})).data.cents);
    return { data: (await call(bill, "settle", { id: "b" })).data.cents };
  },
});
const options = { ctx: {}, principal: () => "me" };
const kit = createKit({ ...options, resources: [bill, memo], capabilities: [sweep] });
is<Kit>(kit);

await kit.call("bill_note", { id: "b" });
await kit.call("bill_note_many", { ids: ["b"] });
await kit.call("bill_maybe", { id: "b" });
await kit.call("memo_create");
// @ts-expect-error: it is internal
await kit.call("bill_settle", { id: "b" });
// @ts-expect-error: it is internal
await kit.call("bill_settle_many", { ids: ["b"] });
// @ts-expect-error: it is internal
await kit.call("bill_create", {});
// @ts-expect-error: it is internal
await kit.call("sweep");

export async function cents<Name extends "bill_note" | "bill_get">(name: Name): Promise<number> {
  return (await kit.call(name, { id: "b" })).data.cents;
}

const client = await connectKit<typeof kit>({ baseUrl: "" });
is<number>((await client.call("bill_note", { id: "b" })).data.cents);
// @ts-expect-error: it is internal
await client.call("bill_settle", { id: "b" });

const system = actingAs(kit, "system");
is<number>((await system.call("bill_settle", { id: "b" })).data.cents);
is<number>((await system.call("bill_settle_many", { ids: ["b"] })).items[0].data.cents);
is<number>((await system.call("bill_create")).data.cents);
is<number>((await system.call("sweep")).data);

// Beside untyped calls, any name compiles but one that is known to be internal.

declare const untyped: Capability<object, string, Record<string, { args: unknown; result: unknown }>>;
const mixed = createKit({ ...options, resources: [bill], capabilities: [untyped] });
is<Kit>(mixed);
await mixed.call("anything", { at: "all" });
is<number>((await mixed.call("bill_note", { id: "b" })).data.cents);
// @ts-expect-error: it is internal
await mixed.call("bill_settle", { id: "b" });
// @ts-expect-error: it is internal
await createKit({ ...options, capabilities: [sweep] }).call("sweep");
is<number>((await actingAs(mixed, "system").call("bill_settle", { id: "b" })).data.cents);
