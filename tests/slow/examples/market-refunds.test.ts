// The market's books agree with what its payment provider has sent.
import { actingAs } from "@afford/chat-kit";
import { openDatabase } from "../../../examples/market/database/open.ts";
import { createMarket } from "../../../examples/market/kit.ts";
import { Provider } from "../../../examples/market/provider.ts";
import { providerOf, USERS } from "../../../examples/market/users.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { refusal } from "../../support/promises.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";

describe("the market's refunds", { skip }, () => {
  let postgres: Postgres, database: Awaited<ReturnType<typeof openDatabase>>;
  beforeAll(async () => {
    postgres = await startPostgres();
    database = await openDatabase(await postgres.createDatabase());
  });
  afterAll(async () => {
    await database.close();
    await postgres.close();
  });

  for (const when of ["before", "after"]) {
    it(`sends two equal refunds, if the provider fails ${when} the first, which is retried last`, async (t) => {
      t.mock.method(console, "error", () => {});
      const provider = new Provider();
      const market = createMarket(database, { provider });
      const { call } = actingAs(market, USERS[0]);
      const product = await call("product_create", { name: "Lamp", currency: "EUR", price: 20_00, stock: 1 });
      const customer = await call("customer_create", { name: "Kim", email: "kim@example.com" });
      const lines = [{ product_id: product.id, quantity: 1 }];
      const order = await call("order_create", { customer_id: customer.id, lines });
      const { items: [{ id }] } = await call("payment_list", { order_id: order.id });
      await actingAs(market, providerOf("alder")).call("payment_capture", { id });

      const send = provider.refund.bind(provider);
      t.mock.method(provider, "refund", async (...args) => {
        if (when === "after") await send(...args);
        throw new Error("The provider has timed out");
      }, { times: 1 });
      const refund = (key: string) => call("payment_refund", { id, cents: 304, idempotency_key: when + key });
      await refusal(refund("first"));
      await refund("second");
      const { data } = await refund("first");
      expect([data.refunded, [...provider.refunds.values()].map(({ cents }) => cents)]).toEqual([608, [
        304,
        304,
      ]]);
    });
  }
});
