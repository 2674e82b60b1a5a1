import { z } from "zod";
import { defineResource } from "../context.ts";
import { products } from "../database/stores.ts";
import { SHOPS } from "../users.ts";
import { Cents, Cursor, MONEY, Name, Quantity } from "./values.ts";

const Units = z.strictObject({ quantity: Quantity });

export const product = defineResource({
  name: "product",
  description:
    "Something that the shop sells. Its stock does not include the units that orders have reserved.",
  states: ["on_sale"],
  view: z.object({ name: z.string(), price: z.int(), stock: z.int(), currency: z.string() }),
  heading: "name",
  columns: ["price", "stock"],
  fields: { price: MONEY },
  load: products.load,
  idScope: (user) => user.shop,
  policy: ({ name }, _, user) =>
    name !== "restock" || user.role === "manager" || { reason: "Only a manager restocks" },

  list: {
    title: "Products",
    description: "List the shop's products with their stock, newest first.",
    input: z.object({ cursor: Cursor }),
    execute: (filter, context) => products.page(context, filter),
  },
  create: {
    title: "New product",
    description: "Put a product on sale.",
    input: z.strictObject({
      name: Name,
      // A form needs the currency to read a price such as 12.50.
      currency: z.enum(Object.values(SHOPS).map(({ currency }) => currency)).describe("The shop's currency"),
      price: Cents,
      stock: z.int().min(0).max(10_000).describe("How many units there are"),
    }),
    idempotencyKey: "optional",
    when: (user) => user.role === "manager" || { reason: "Only a manager adds products" },
    guard(input, { principal }) {
      const { currency } = SHOPS[principal.shop];
      return input.currency === currency || { reason: `This shop sells in ${currency}` };
    },
    execute: (input, context) => products.insert(context, { ...input, state: "on_sale" }),
  },
  transitions: {
    restock: {
      from: "on_sale",
      title: "Restock",
      description: "Add a delivery to the stock.",
      input: Units,
      idempotencyKey: "optional",
      execute: ({ quantity }, context) =>
        products.update(context, { stock: context.current.view.stock + quantity }),
    },
    reserve: {
      from: "on_sale",
      title: "Reserve",
      internal: true,
      input: Units,
      guard: ({ quantity }, { current: { view } }) =>
        quantity <= view.stock || { reason: `Not enough of "${view.name}": ${view.stock} left` },
      execute: ({ quantity }, context) =>
        products.update(context, { stock: context.current.view.stock - quantity }),
    },
    release: {
      from: "on_sale",
      title: "Release",
      internal: true,
      input: Units,
      execute: ({ quantity }, context) =>
        products.update(context, { stock: context.current.view.stock + quantity }),
    },
  },
});
