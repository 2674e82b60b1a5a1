// A stand-in for the payment provider's checkout page. It takes no money, so leave it out of a real product,
// where only the provider's webhook captures a payment.
import { actingAs } from "@afford/chat-kit";
// @ts-types="@types/express"
import type { RequestHandler } from "express";
import { formatMoney, Id } from "./domain/values.ts";
import type { Market } from "./kit.ts";
import { providerOf, type Shop, SHOPS } from "./users.ts";

/** Shows an order's payment. A POST pays it. */
export function checkout(market: Market): RequestHandler<{ shop: Shop; order_id: string }> {
  return async ({ method, params: { shop, order_id } }, response, next) => {
    if (!Object.hasOwn(SHOPS, shop) || !Id.safeParse(order_id).success) return next();
    const { call } = actingAs(market, providerOf(shop));
    const { items: [payment] } = await call("payment_list", { order_id });
    if (!payment) return next();

    const isOpen = payment.state === "pending" || payment.state === "failed";
    if (method === "POST") {
      // With a key, a double click pays once.
      if (isOpen) {
        await call("payment_capture", { id: payment.id! }, { idempotencyKey: `checkout ${payment.id}` });
      }
      return response.redirect(303, order_id);
    }
    const button = `<button>Pay ${formatMoney(payment.data.amount, payment.data.currency)}</button>`;
    response.set("cache-control", "no-store").send(`<!doctype html>
      <html lang="en"><meta name="viewport" content="width=device-width"><title>Test checkout</title>
      <main style="max-width: 30rem; margin: 3rem auto; font-family: system-ui">
        <h1>Test checkout</h1>
        <p>This page stands in for a payment provider. No money moves.</p>
        ${isOpen ? `<form method="post">${button}</form>` : `<p>This payment is ${payment.state}.</p>`}
        <p><a href="/#/order/${order_id}">Back to the order</a></p>
      </main>`);
  };
}
