import { createKit } from "@afford/chat-kit";
import type { Ctx } from "./context.ts";
import type { Database } from "./database/open.ts";
import { customer } from "./domain/customer.ts";
import { order } from "./domain/order.ts";
import { payment } from "./domain/payment.ts";
import { product } from "./domain/product.ts";
import { report } from "./domain/report.ts";
import { Mailer } from "./mailer.ts";
import { Provider } from "./provider.ts";
import { receipts, webhooks } from "./subscribers.ts";
import { type Shop, systemOf, USERS } from "./users.ts";

export type Market = ReturnType<typeof createMarket>;

/**
 * The back office of two shops. Orders expire, receipts are sent and reports advance only while a worker is
 * running.
 */
export function createMarket(
  { db, stores }: Database,
  settings: Partial<Omit<Ctx, "db">> = {},
) {
  const { provider = new Provider(), mailer = new Mailer(), endpoints = {}, payWithinMs = 15 * 60_000 } =
    settings;
  return createKit({
    resources: [order, payment, product, customer, report],
    subscribers: { receipts, webhooks },
    ctx: { db, provider, mailer, endpoints, payWithinMs },
    principal: (auth) => USERS.find(({ id }) => id === auth?.token),
    callerId: (user) => `${user.shop}/${user.id}`,
    // A timer stores its record's `idScope` as the tenant.
    system: ({ tenant }) => systemOf(tenant as Shop),
    // An operator sees the timers and events of both shops that are failing, and can retry or dismiss them.
    operator: (user) => user.role === "operator",
    ...stores,
  });
}
