import { initKit } from "@afford/chat-kit";
import { z } from "zod";
import type { Bank } from "./bank.ts";
import { dollars } from "./dollars.ts";
import { STATES, type Store } from "./store.ts";
import type { User } from "./users.ts";

export type Ctx = { store: Store; bank: Pick<Bank, "send"> };
const { defineResource } = initKit<Ctx, User>();

const Claim = z.object({
  title: z.string().min(1).max(200).meta({ title: "Title", description: "What it was for" }),
  cents: z.int().positive().meta({ title: "Amount", description: "In US cents: 1250 is $12.50" }),
  category: z.enum(["travel", "meal", "equipment"]).meta({ title: "Category" }),
});

// A result's attachments may total 5 MiB, so a larger receipt could not be shown.
const Receipt = z.file().max(5 * 1024 * 1024).mime([
  "application/pdf",
  "image/jpeg",
  "image/png",
  "text/plain",
])
  .meta({ title: "Receipt" });

const Expense = Claim.extend({
  owner: z.string().meta({ title: "Owner" }),
  note: z.string().optional().meta({ title: "Reviewer's note" }),
  receipt: z.string().optional().meta({ title: "Receipt" }),
  created_at: z.date().meta({ title: "Created" }),
});

export const expense = defineResource({
  name: "expense",
  states: STATES, // draft, submitted, approved, rejected, paid
  view: Expense,
  load: (id, { ctx, principal }) => ctx.store.find(principal, id),
  heading: "title",
  columns: ["cents", "category", "owner"],
  fields: {
    cents: { as: "money", currency: "USD", minor: true },
    note: { as: "text" },
    reason: { as: "text" },
  },
  history: { callers: true },
  live: true,

  policy: ({ name }, { view }, user) => {
    const owns = view.owner === user.id;
    if (["submit", "edit", "attach", "delete"].includes(name)) {
      return owns || { reason: `Only its owner may ${name === "attach" ? "add to" : name} it` };
    }
    if (name !== "pay" && owns) return { reason: "Nobody reviews their own expense" };
    return user.manages || { reason: "Only a manager may do this" };
  },

  list: {
    title: "Expenses",
    description: "List the expenses that you may see, newest first.",
    input: z.object({
      state: z.enum(STATES).optional().meta({ title: "State" }),
      category: Claim.shape.category.optional(),
      cursor: z.string().regex(/^\d+$/).optional(),
    }),
    route: { method: "GET", path: "/expenses" },
    execute: (query, { ctx, principal }) => ({
      ...ctx.store.page(principal, query),
      total: ctx.store.count(principal, query),
    }),
  },
  create: {
    title: "New expense",
    description: "Start a draft of an expense of your own.",
    input: Claim,
    idempotencyKey: "optional",
    execute: (claim, { ctx, principal }) => ctx.store.add(principal.id, claim),
  },

  transitions: {
    submit: {
      from: "draft",
      to: "submitted",
      title: "Submit",
      description: "Send a draft for review. It counts against the monthly allowance.",
      intent: "primary",
      execute: (_, { ctx, id, current }) => ctx.store.setState(id, current, "submitted"),
    },
    edit: {
      from: "draft",
      title: "Edit",
      description: "Change a draft. Fields that you leave out stay as they are.",
      input: Claim.partial(),
      execute: (changes, { ctx, id, current }) => ctx.store.edit(id, current, changes),
    },
    attach: {
      from: "draft",
      title: "Attach receipt",
      description: "Attach a receipt to a draft, in place of any earlier one.",
      input: z.object({ receipt: Receipt }),
      summary: ({ receipt }) => receipt.name,
      execute: async ({ receipt }, { ctx, id, current }) =>
        ctx.store.attach(id, current, {
          name: receipt.name,
          mimeType: receipt.type,
          data: new Uint8Array(await receipt.arrayBuffer()),
        }),
    },
    delete: {
      from: "draft",
      removes: true,
      title: "Delete",
      description: "Delete a draft.",
      intent: "destructive",
      confirm: "Delete this draft? It can't be brought back.",
      execute: (_, { ctx, id, current }) => ctx.store.remove(id, current),
    },
    approve: {
      from: "submitted",
      to: "approved",
      title: "Approve",
      description: "Approve someone else's expense.",
      intent: "primary",
      input: z.object({ note: z.string().optional().meta({ title: "Note", description: "For the owner" }) }),
      summary: ({ note }) => note,
      execute: ({ note }, { ctx, id, current }) => ctx.store.setState(id, current, "approved", note),
    },
    reject: {
      from: "submitted",
      to: "rejected",
      title: "Reject",
      description: "Reject someone else's expense. Its owner gets the allowance back.",
      intent: "destructive",
      input: z.object({ reason: z.string().min(1).meta({ title: "Reason", description: "For the owner" }) }),
      confirm: "Reject this expense? It can't be submitted again.",
      summary: ({ reason }) => reason,
      execute: ({ reason }, { ctx, id, current }) => ctx.store.setState(id, current, "rejected", reason),
    },
    pay: {
      from: "approved",
      to: "paid",
      title: "Pay",
      description: "Send the money to the expense's owner.",
      intent: "primary",
      confirm: (_, { view }) => `Send ${dollars(view.cents)} to ${view.owner}?`,
      summary: (_, { view }) => `Sent ${dollars(view.cents)} to ${view.owner}`,
      route: { method: "POST", path: "/expenses/:id/pay" },
      // No rollback can undo a transfer, and the database should not stay locked while the bank answers.
      transaction: false,
      execute: async (_, { ctx, id, current, effectKey }) => {
        await ctx.bank.send(current.view.owner, current.view.cents, effectKey);
        return ctx.store.setState(id, current, "paid");
      },
    },
  },

  queries: {
    receipt: {
      title: "Show receipt",
      description: "Get the expense's receipt, as a file.",
      when: ({ view }) => !!view.receipt,
      execute: (_, { ctx, id, current }) => ({ ...current, attachments: [ctx.store.receiptOf(id)!] }),
    },
  },
});
