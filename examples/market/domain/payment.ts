import { ChatKitError, type RecordContext } from "@afford/chat-kit";
import { z } from "zod";
import { type Ctx, defineResource } from "../context.ts";
import { payments } from "../database/stores.ts";
import { Declined } from "../provider.ts";
import { SHOPS, type User } from "../users.ts";
import { order } from "./order.ts";
import { Cursor, formatMoney, Id, MONEY } from "./values.ts";

const STATES = ["pending", "failed", "captured", "in_review", "refunding", "refunded"] as const;
/** A refund of up to this many cents needs no confirmation. */
const SMALL_REFUND = 10_00;

const Payment = z.object({
  order_id: z.string(),
  amount: z.int(),
  refunded: z.int(),
  currency: z.string(),
  request: z.object({ cents: z.int(), by: z.string() }).nullable().meta({ title: "Refund under way" }),
});
type Payment = z.infer<typeof Payment>;

type OnPayment = RecordContext<Ctx, User, Payment, string>;

const itsOrder = (_: unknown, { current }: Pick<OnPayment, "current">) => [
  { resource: "order", id: current.view.order_id },
];

/** Earlier refunds count, so that nobody gets around the limit with several small ones. */
const needsReview = (cents: number, view: Payment, user: User) =>
  view.refunded + cents > SHOPS[user.shop].refundLimit;

/**
 * Credits the order and sends the money back. The provider comes last, since it can't be rolled back. Only a timer runs
 * this: if the provider pays and then times out, the payment stays `refunding` until an attempt has put that in the books.
 */
async function sendBack(_: unknown, context: OnPayment) {
  const { ctx, id, current: { view }, effectKey, renewEffectKey, call } = context;
  const { cents } = view.request!;
  await call(order, "credit", { id: view.order_id, cents });
  const refunded = view.refunded + cents;
  const state = refunded === view.amount ? "refunded" : "captured";
  const saved = await payments.update(context, { state, refunded, request: null });
  try {
    await ctx.provider.refund(id, cents, effectKey);
  } catch (cause) {
    // After any other error the money may be gone, so the next attempt must send the same key.
    if (!(cause instanceof Declined)) throw cause;
    renewEffectKey();
    throw new ChatKitError("UNAVAILABLE", `The provider declined the refund: ${cause.message}`, { cause });
  }
  return saved;
}

export const payment = defineResource({
  name: "payment",
  description: "The payment for one order. The provider's webhook captures or fails it.",
  states: STATES,
  view: Payment,
  columns: ["order_id", "amount", "refunded"],
  fields: {
    order_id: { references: "order" },
    amount: MONEY,
    refunded: MONEY,
    cents: MONEY,
    "request.cents": MONEY,
  },
  load: payments.load,
  working: { states: ["refunding"] },
  idScope: (user) => user.shop,
  policy({ name }, { view }, user) {
    if (name !== "approve_refund" && name !== "reject_refund") return true;
    if (view.request?.by === user.id) {
      return name === "reject_refund" || { reason: "A second person must approve your refund" };
    }
    return user.role === "manager" || { reason: "Only a manager reviews refunds" };
  },

  list: {
    title: "Payments",
    description:
      "List the shop's payments, newest first. A payment in_review has a refund that waits for a manager.",
    input: z.object({
      order_id: Id.optional().describe("Only this order's payment"),
      state: z.enum(STATES).optional(),
      cursor: Cursor,
    }),
    execute: (filter, context) => payments.page(context, filter),
  },
  create: {
    title: "Open payment",
    internal: true,
    input: Payment.pick({ order_id: true, amount: true, currency: true }),
    execute: (input, context) => payments.insert(context, { ...input, state: "pending" }),
  },
  transitions: {
    capture: {
      from: ["pending", "failed"],
      to: ["captured", "refunding"],
      title: "Capture",
      internal: true,
      locks: itsOrder,
      async execute(_, context) {
        const { call, current: { view } } = context;
        const { state } = await call(order, "get", { id: view.order_id });
        // The money came too late: the stock is no longer reserved.
        if (state === "cancelled" || state === "expired") {
          return payments.update(context, {
            state: "refunding",
            request: { cents: view.amount, by: context.principal.id },
          });
        }
        await call(order, "mark_paid", { id: view.order_id });
        return payments.update(context, { state: "captured" });
      },
    },
    fail: {
      from: "pending",
      to: "failed",
      title: "Fail",
      internal: true,
      execute: (_, context) => payments.update(context, { state: "failed" }),
    },
    refund: {
      from: "captured",
      to: ["in_review", "refunding"],
      title: "Refund",
      description:
        "Give back some or all of a payment. A refund over the shop's limit waits for a second person's approval.",
      input: z.strictObject({ cents: z.int().positive().describe("How much to give back, in cents") }),
      idempotencyKey: "optional",
      guard({ cents }, { current: { view } }) {
        const left = view.amount - view.refunded;
        return cents <= left || { reason: `Only ${formatMoney(left, view.currency)} is left to refund` };
      },
      confirm: ({ cents }, { view }) =>
        cents > SMALL_REFUND && `Refund ${formatMoney(cents, view.currency)}?`,
      execute({ cents }, context) {
        const { current, principal } = context;
        const state = needsReview(cents, current.view, principal) ? "in_review" : "refunding";
        return payments.update(context, { state, request: { cents, by: principal.id } });
      },
    },
    approve_refund: {
      from: "in_review",
      to: "refunding",
      title: "Approve refund",
      description: "Make the refund that another person has asked for.",
      intent: "primary",
      confirm: (_, { view }) => `Refund ${formatMoney(view.request!.cents, view.currency)}?`,
      execute: (_, context) => payments.update(context, { state: "refunding" }),
    },
    send_refund: {
      from: "refunding",
      to: ["captured", "refunded"],
      title: "Send refund",
      internal: true,
      due: "now",
      locks: itsOrder,
      execute: sendBack,
    },
    reject_refund: {
      from: "in_review",
      to: "captured",
      title: "Reject refund",
      description: "Turn down the refund that is waiting, or withdraw your own.",
      execute: (_, context) => payments.update(context, { state: "captured", request: null }),
    },
  },
});
