import { z } from "zod";
import { defineResource } from "../context.ts";
import { customers, totalsOfCustomer } from "../database/stores.ts";
import { SHOPS } from "../users.ts";
import { Cursor, MONEY, Name } from "./values.ts";

export const customer = defineResource({
  name: "customer",
  description: "A person who orders from the shop.",
  states: ["active"],
  view: z.object({ name: z.string(), email: z.string() }),
  heading: "name",
  fields: { paid: MONEY, refunded: MONEY },
  load: customers.load,
  idScope: (user) => user.shop,

  list: {
    title: "Customers",
    description: "List the shop's customers, newest first.",
    input: z.object({ cursor: Cursor }),
    execute: (filter, context) => customers.page(context, filter),
  },
  create: {
    title: "New customer",
    description: "Add a customer.",
    input: z.strictObject({ name: Name, email: z.email().max(254) }),
    idempotencyKey: "optional",
    execute: (input, context) => customers.insert(context, { ...input, state: "active" }),
  },
  queries: {
    statement: {
      title: "Statement",
      description: "What this customer has paid and got back, over all of their orders.",
      view: z.object({
        paid_orders: z.int(),
        paid: z.int(),
        refunded: z.int(),
        currency: z.string(),
      }),
      async execute(_, context) {
        const { currency } = SHOPS[context.principal.shop];
        return { view: { ...await totalsOfCustomer(context, context.id), currency } };
      },
    },
  },
});
