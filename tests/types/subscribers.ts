// Checked by the compiler, never run.
import { createKit, defineResource as defineExplicitly, initKit, type Subscriber } from "@afford/chat-kit";
import { z } from "zod";

const { defineResource, defineCapability } = initKit<object, string>();
const common = { states: ["open"], view: z.object({}), load: () => null } as const;
const options = { ctx: {}, principal: () => "me" };

const bill = defineResource({
  ...common,
  name: "bill",
  history: true,
  live: true,
  list: { title: "", execute: () => ({ items: [] }) },
  create: { title: "", execute: () => ({ id: "b", state: "open", view: {} }) },
  transitions: {
    pay: { from: "open", title: "", bulk: true, execute: (_, { current }) => current },
    expire: { from: "open", title: "", internal: true, execute: (_, { current }) => current },
  },
  queries: { copy: { title: "", execute: (_, { current }) => current } },
});
const plain = defineResource({ ...common, name: "plain" });
const explicit = defineExplicitly<object, string, object, "open">({ ...common, name: "explicit" });
const sweep = defineCapability({ name: "sweep", title: "", view: z.null(), execute: () => ({ data: null }) });

const kit = createKit({
  ...options,
  ctx: { sent: [] as string[] },
  resources: [bill, plain],
  capabilities: [sweep],
  operator: () => true,
  subscribers: {
    all: {
      handle({ capability }, { ctx }) {
        ctx.sent.push(capability satisfies "bill_create" | "bill_pay" | "bill_expire");
      },
    },
    writes: { on: ["bill_create", "bill_pay", "bill_expire"], handle() {} },
    // @ts-expect-error a misspelt name
    misspelt: { on: ["bill_pya"], handle() {} },
    // @ts-expect-error a read
    read: { on: ["bill_get"], handle() {} },
    // @ts-expect-error a bulk call, whose events have the name of its transition
    bulk: { on: ["bill_pay_many"], handle() {} },
    // @ts-expect-error a write with no record
    noRecord: { on: ["sweep"], handle() {} },
    // @ts-expect-error an operator's write
    operator: { on: ["failure_retry"], handle() {} },
  },
});
await kit.call("bill_pay", { id: "b" });

// The types can't tell the names of a resource that was given its types by hand.
createKit({
  ...options,
  resources: [bill, explicit],
  subscribers: { any: { on: ["explicit_x"], handle() {} } },
});

// A subscriber that is declared apart from its kit fits any kit.
const apart: Subscriber<object> = { on: ["bill_pay"], handle() {} };
createKit({ ...options, resources: [bill], subscribers: { apart } });
