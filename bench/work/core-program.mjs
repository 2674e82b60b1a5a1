// A program that uses only the core. The weight row bundles it on each version of the library.
import { createKit, defineResource } from "@afford/chat-kit";
import * as v from "valibot";

const invoice = defineResource({
  name: "invoice",
  states: ["open", "paid"],
  view: v.object({ cents: v.number() }),
  load: () => ({ state: "open", view: { cents: 100 } }),
  transitions: {
    pay: {
      from: "open",
      to: "paid",
      title: "Pay",
      execute: (_, { current }) => ({ state: "paid", view: current.view }),
    },
  },
});

const kit = createKit({ resources: [invoice], ctx: null, principal: () => "me" });
console.log((await kit.call("invoice_pay", { id: "i1" })).state);
