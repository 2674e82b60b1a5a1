import { actingAs } from "@afford/chat-kit";
import type { Market } from "./kit.ts";
import { providerOf, type Shop, SHOPS } from "./users.ts";

/** Gives a shop that has no products a few records, through the same rules as any other caller. */
export async function seed(market: Market, shop: Shop): Promise<void> {
  const manager = actingAs(market, { id: "seed", shop, role: "manager" });
  const provider = actingAs(market, providerOf(shop));
  if ((await manager.call("product_list", {})).total) return;

  // With idempotency keys, servers that start at the same time create each record only once.
  const once = (idempotencyKey: string) => ({ idempotencyKey });
  const { currency } = SHOPS[shop];
  const mug = await manager.call(
    "product_create",
    { name: "Mug", currency, price: 12_50, stock: 40 },
    once("mug"),
  );
  const kettle = await manager.call(
    "product_create",
    { name: "Kettle", currency, price: 129_00, stock: 5 },
    once("kettle"),
  );
  const customer = await manager.call(
    "customer_create",
    { name: "Zoë Martin", email: "zoe@example.com" },
    once("customer"),
  );
  for (const [mugs, isPaid] of [[1, true], [2, true], [4, true], [6, false]] as const) {
    const lines = [{ product_id: mug.id!, quantity: mugs }, { product_id: kettle.id!, quantity: 1 }];
    const order = await manager.call(
      "order_create",
      { customer_id: customer.id!, lines },
      once(`order ${mugs}`),
    );
    const { items: [payment] } = await manager.call("payment_list", { order_id: order.id! });
    if (isPaid) await provider.call("payment_capture", { id: payment.id! }, once(`payment ${mugs}`));
  }
}
