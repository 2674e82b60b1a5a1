// What the market tells others. Each runs after its write has been committed, and again if it fails.
import type { Subscriber } from "@afford/chat-kit";
import { Webhook } from "standardwebhooks";
import type { Ctx } from "./context.ts";
import { customers } from "./database/stores.ts";
import { formatMoney } from "./domain/values.ts";
import { type Shop, systemOf } from "./users.ts";

/** Tells a customer that their payment has arrived. */
export const receipts: Subscriber<Ctx> = {
  on: ["order_mark_paid"],
  async handle({ id, tenant, record_id, data }, { ctx }) {
    const { customer_id, total, currency } = data as { customer_id: string; total: number; currency: string };
    const customer = await customers.load(customer_id, { ctx, principal: systemOf(tenant as Shop) });
    const text = `We have received ${formatMoney(total, currency)} for order ${record_id}.`;
    await ctx.mailer.send({ to: customer!.view.email, text }, id);
  },
};

/**
 * Posts each change of an order to its shop. Whoever runs the server sets these URLs. A URL that a customer supplies
 * needs the guard in docs/guides/subscribers.md.
 */
export const webhooks: Subscriber<Ctx> = {
  on: ["order_create", "order_mark_paid", "order_ship", "order_cancel", "order_expire", "order_credit"],
  retry: { timeoutMs: 15_000 },
  async handle({ id, at, capability, tenant, record_id, data }, { ctx, signal }) {
    const endpoint = ctx.endpoints[tenant as Shop];
    if (!endpoint) return;
    const [body, now] = [JSON.stringify({ type: capability, timestamp: at, record_id, data }), new Date()];
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": new Webhook(endpoint.secret).sign(id, now, body),
    };
    const response = await fetch(endpoint.url, { method: "POST", headers, body, signal, redirect: "error" });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`The webhook of ${tenant} answered with status ${response.status}`);
  },
};
