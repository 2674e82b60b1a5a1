import { createKit } from "@afford/chat-kit";
import type { Database } from "./database/open.ts";
import { customer } from "./domain/customer.ts";
import { order } from "./domain/order.ts";
import { payment } from "./domain/payment.ts";
import { product } from "./domain/product.ts";
import type { Provider } from "./provider.ts";
import { USERS } from "./users.ts";

export type Market = ReturnType<typeof createMarket>;

/** The back office of two shops. */
export function createMarket({ db, ledger, transaction }: Database, provider: Provider) {
  return createKit({
    resources: [order, payment, product, customer],
    ctx: { db, provider },
    principal: (auth) => USERS.find(({ id }) => id === auth?.token),
    callerId: (user) => `${user.shop}/${user.id}`,
    ledger,
    transaction,
  });
}
