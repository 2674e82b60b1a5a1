import type { RecordContext } from "@afford/chat-kit";
import { z } from "zod";
import { type Ctx, defineResource } from "../context.ts";
import { orders } from "../database/stores.ts";
import { SHOPS, type User } from "../users.ts";
import { customer } from "./customer.ts";
import { product } from "./product.ts";
import { Cursor, formatMoney, Id, MONEY, Quantity } from "./values.ts";

const STATES = ["pending", "paid", "shipped", "cancelled", "expired"] as const;

const productsOf = (lines: { product_id: string }[]) =>
  lines.map(({ product_id }) => ({ resource: "product", id: product_id }));

async function releaseStock(
  { call, current }: RecordContext<Ctx, User, { lines: { product_id: string; quantity: number }[] }, string>,
) {
  for (const { product_id, quantity } of current.view.lines) {
    await call(product, "release", { id: product_id, quantity });
  }
}

export const order = defineResource({
  name: "order",
  description:
    "A customer's order. It is pending until the customer pays at its payment link, or it expires at pay_by.",
  states: STATES,
  view: z.object({
    customer_id: z.string(),
    total: z.int(),
    refunded: z.int(),
    currency: z.string(),
    lines: z.array(z.object({ product_id: z.string(), name: z.string(), quantity: z.int(), price: z.int() })),
    created_at: z.date(),
    pay_by: z.date(),
  }),
  columns: ["customer_id", "total", "created_at"],
  fields: {
    customer_id: { references: "customer" },
    total: MONEY,
    refunded: MONEY,
    "lines.product_id": { references: "product" },
    "lines.price": MONEY,
  },
  load: orders.load,
  idScope: (user) => user.shop,
  history: { callers: true },
  live: true,

  list: {
    title: "Orders",
    description: "List the shop's orders, newest first.",
    input: z.object({
      customer_id: Id.optional().describe("Only this customer's orders"),
      state: z.enum(STATES).optional(),
      cursor: Cursor,
    }),
    execute: (filter, context) => orders.page(context, filter),
  },
  create: {
    title: "Place order",
    description:
      "Place an order, reserve its stock and open its payment. If any product has too little stock, nothing is reserved.",
    input: z.strictObject({
      customer_id: Id.describe("Who is ordering"),
      lines: z.array(z.strictObject({ product_id: Id, quantity: Quantity })).min(1).max(50)
        .describe("What to order"),
    }),
    idempotencyKey: "optional",
    locks: ({ lines }) => productsOf(lines),
    async execute({ customer_id, lines: wanted }, context) {
      const { call, ctx, principal } = context;
      await call(customer, "get", { id: customer_id }); // refuses an unknown customer

      const lines = [];
      for (const { product_id, quantity } of wanted) {
        const { data } = await call(product, "reserve", { id: product_id, quantity });
        lines.push({ product_id, name: data.name, quantity, price: data.price });
      }
      const total = lines.reduce((sum, line) => sum + line.quantity * line.price, 0);
      const { currency } = SHOPS[principal.shop];
      const pay_by = new Date(Date.now() + ctx.payWithinMs);
      const placed = await orders.insert(context, {
        state: "pending",
        customer_id,
        lines,
        total,
        currency,
        pay_by,
      });

      // This calls the capability by name, because importing payment.ts would be a circular import.
      await call("payment_create", { order_id: placed.id, amount: total, currency });
      return placed;
    },
  },
  queries: {
    payment_link: {
      title: "Payment link",
      description: "The page at which the customer pays a pending order.",
      intent: "primary",
      when: ({ state }) => state === "pending",
      view: z.object({ url: z.url().meta({ title: "The customer pays at" }) }),
      execute: (_, { ctx, id, principal }) => ({
        view: { url: ctx.provider.checkoutUrl(principal.shop, id) },
      }),
    },
  },
  transitions: {
    ship: {
      from: "paid",
      to: "shipped",
      title: "Ship",
      description: "Hand a paid order to the carrier.",
      intent: "primary",
      bulk: {
        confirm: (_, records) => `Ship ${records.length === 1 ? "1 order" : `${records.length} orders`}?`,
      },
      when: ({ view }) => view.refunded < view.total || { reason: "It was refunded in full" },
      execute: (_, context) => orders.update(context, { state: "shipped" }),
    },
    cancel: {
      from: ["pending", "paid"],
      to: "cancelled",
      title: "Cancel order",
      description: "Cancel an order that is unpaid or refunded in full, and put its stock back.",
      intent: "destructive",
      confirm: "Cancel this order?",
      when: ({ state, view }) =>
        state === "pending" || view.refunded === view.total || { reason: "Refund its payment in full first" },
      locks: (_, { current }) => productsOf(current.view.lines),
      async execute(_, context) {
        await releaseStock(context);
        return orders.update(context, { state: "cancelled" });
      },
    },
    expire: {
      from: "pending",
      to: "expired",
      title: "Expire",
      internal: true,
      due: ({ view }) => view.pay_by,
      locks: (_, { current }) => productsOf(current.view.lines),
      async execute(_, context) {
        await releaseStock(context);
        return orders.update(context, { state: "expired" });
      },
    },
    mark_paid: {
      from: "pending",
      to: "paid",
      title: "Mark as paid",
      internal: true,
      execute: (_, context) => orders.update(context, { state: "paid" }),
    },
    credit: {
      from: ["paid", "shipped", "cancelled", "expired"],
      title: "Credit",
      internal: true,
      input: z.strictObject({ cents: z.int().positive() }),
      summary: ({ cents }, { view }) => `Refunded ${formatMoney(cents, view.currency)}`,
      execute: ({ cents }, context) =>
        orders.update(context, { refunded: context.current.view.refunded + cents }),
    },
  },
});
