// An effect that runs after the commit. A capture only queues its receipt, so a capture that is rolled back
// sends no email.
import { z } from "zod";
import { defineResource } from "../context.ts";
import { receipts } from "../database/stores.ts";
import { Cursor, formatMoney, Id, MONEY } from "./values.ts";

const STATES = ["queued", "sent", "failed"] as const;

const Receipt = z.object({ order_id: z.string(), email: z.string(), amount: z.int(), currency: z.string() });

export const receipt = defineResource({
  name: "receipt",
  description: "The email that tells a customer that their payment has arrived. It is sent automatically.",
  states: STATES,
  view: Receipt,
  columns: ["order_id", "email", "amount"],
  fields: { order_id: { references: "order" }, amount: MONEY },
  load: receipts.load,
  idScope: (user) => user.shop,
  history: true,
  working: { states: ["queued"] },

  list: {
    title: "Receipts",
    description: "List the shop's receipts, newest first.",
    input: z.object({
      order_id: Id.optional().describe("Only this order's receipt"),
      state: z.enum(STATES).optional(),
      cursor: Cursor,
    }),
    execute: (filter, context) => receipts.page(context, filter),
  },
  create: {
    title: "Queue receipt",
    internal: true,
    input: Receipt,
    execute: (input, context) => receipts.insert(context, { ...input, state: "queued" }),
  },
  transitions: {
    send: {
      from: "queued",
      to: "sent",
      title: "Send",
      internal: true,
      due: "now",
      retry: { attempts: 8, otherwise: "give_up" },
      // It should not hold a connection while it waits for the email API.
      transaction: false,
      async execute(_, context) {
        const { order_id, email, amount, currency } = context.current.view;
        const text = `We have received ${formatMoney(amount, currency)} for order ${order_id}.`;
        await context.ctx.mailer.send({ to: email, text }, context.effectKey);
        return receipts.update(context, { state: "sent" });
      },
    },
    give_up: {
      from: "queued",
      to: "failed",
      title: "Give up",
      internal: true,
      execute: (_, context) => receipts.update(context, { state: "failed" }),
    },
  },
});
