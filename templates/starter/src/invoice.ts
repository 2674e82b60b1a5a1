// Start here. This one declaration becomes the MCP tools, the card, the HTTP API and the web page.
import { initKit } from "@afford/chat-kit";
import { z } from "zod";
import type { User } from "./sign-in.ts";
import { STATES, type Store } from "./store.ts";

const { defineResource } = initKit<{ store: Store }, User>();

const Invoice = z.object({
  payee: z.string().min(1).max(200).meta({ title: "Payee", description: "Who gets the money" }),
  cents: z.int().positive().meta({ title: "Amount", description: "In US cents: 1250 is $12.50" }),
});

export const invoice = defineResource({
  name: "invoice",
  states: STATES, // open, approved, paid
  view: Invoice,
  heading: "payee",
  fields: { cents: { as: "money", currency: "USD", minor: true } },
  history: { callers: true },

  // Every user sees every invoice. To hide one, return null here and leave it out of the list.
  load: (id, { ctx }) => ctx.store.find(id),

  // Who may make a transition. The others are told the reason.
  policy: (_transition, _invoice, user) => user.isManager || { reason: "Only a manager may do this" },

  list: {
    title: "Invoices",
    description: "List the invoices, newest first.",
    input: z.object({ cursor: z.string().regex(/^\d+$/).optional() }),
    execute: ({ cursor }, { ctx }) => ctx.store.page(cursor),
  },

  create: {
    title: "New invoice",
    description: "Record an invoice that has to be paid.",
    input: Invoice,
    idempotencyKey: "optional", // A retry with the same key gets the first answer, and adds nothing.
    execute: (details, { ctx }) => ctx.store.add(details),
  },

  // The kit locks the invoice and checks its state first, so `execute` only has to do the work.
  transitions: {
    approve: {
      from: "open",
      to: "approved",
      title: "Approve",
      description: "Agree that an invoice is correct, so that it can be paid.",
      intent: "primary",
      execute: (_input, { ctx, id }) => ctx.store.setState(id, "approved"),
    },
    pay: {
      from: "approved",
      to: "paid",
      title: "Pay",
      description: "Mark an approved invoice as paid.",
      intent: "primary",
      confirm: (_input, { view }) => `Pay $${(view.cents / 100).toFixed(2)} to ${view.payee}?`,
      // If you call a bank here, also give it the context's `effectKey`, so that a retry can't pay twice.
      // On SQLite, other calls wait while this one runs.
      execute: (_input, { ctx, id }) => ctx.store.setState(id, "paid"),
    },
  },
});
