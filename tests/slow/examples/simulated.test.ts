// `simulate` explores the two largest examples.
import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { actingAs, memoryHistory, memoryLedger, memoryScheduler } from "@afford/chat-kit";
import { simulate } from "@afford/chat-kit/testing";
import { sql } from "drizzle-orm";
import { openDatabase } from "../../../examples/market/database/open.ts";
import { createMarket } from "../../../examples/market/kit.ts";
import { seed } from "../../../examples/market/seed.ts";
import { providerOf, SHOPS } from "../../../examples/market/users.ts";
import { expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { SIMULATED_EXPENSES } from "../../support/simulated-expenses.ts";
import { skip, startPostgres } from "../support/postgres.ts";

const SHOP_OF = { ada: "alder", amir: "alder", alex: "alder", bea: "birch" };

it("the expenses example keeps its books, its allowances and its reviews in order", async () => {
  expect((await simulate(SIMULATED_EXPENSES)).unreached).toEqual([]);
});

it("the guide's shop fails with the report that the guide shows", async (t) => {
  const guide = await readFile(inRepo("docs/guides/simulation.md"), "utf8");
  const [[, sample], [, report]] = guide.matchAll(/^```\w+\n(.*?)\n```/gms);
  const folder = await mkdtemp(inRepo(".example-"));
  t.after(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "shop.ts"), sample);
  await expect(import(join(folder, "shop.ts"))).rejects.toMatchObject({ message: report });
});

/** The market, in which following an order's payment link pays the order, as the provider's webhook would. */
function withCustomersWhoPay(market) {
  async function call(name, args, auth, options) {
    const result = await market.call(name, args, auth, options);
    if (name !== "order_payment_link") return result;
    const provider = actingAs(market, providerOf(SHOP_OF[auth.token]));
    const { items: [{ id }] } = await provider.call("payment_list", { order_id: args.id });
    return provider.call("payment_capture", { id });
  }
  return { ...market, call };
}

it("the market keeps its money, its stock and its tenants in order", { skip }, async (t) => {
  const postgres = await startPostgres();
  const database = await openDatabase(postgres.urlOf("postgres"));
  t.after(() => database.close().then(postgres.close));
  const rows = async (text: string) => (await database.db.execute(sql.raw(text))).rows;
  const isEmpty = async (text: string) => assert.deepEqual(await rows(text), []);

  async function open({ service }) {
    await rows(
      "DELETE FROM payments; DELETE FROM orders; DELETE FROM products; DELETE FROM customers; DELETE FROM reports",
    );
    const [provider, mailer] = [service("provider"), service("mailer")];
    const stores = { ledger: memoryLedger(), history: memoryHistory(), scheduler: memoryScheduler() };
    const market = createMarket({ ...database, stores: { ...database.stores, ...stores } }, {
      provider: {
        refund: (id, cents, key) => provider.send(key, { id, cents }),
        checkoutUrl: () => "https://example.com",
      },
      mailer: { send: (mail, key) => mailer.send(key, mail) },
    });
    await Promise.all([seed(market, "alder"), seed(market, "birch")]);

    // What each product was given, and any record that a caller got from another shop.
    const [supplied, leaks] = [
      new Map(
        (await rows("SELECT id, name FROM products")).map(({ id, name }) => [id, name === "Mug" ? 40 : 5]),
      ),
      [],
    ];
    const paying = withCustomersWhoPay(market);
    async function call(name, args, auth, options) {
      const result = await paying.call(name, args, auth, options);
      if (/^product_(create|restock)$/.test(name) && !result.replayed) {
        supplied.set(result.id, (supplied.get(result.id) ?? 0) + (args.stock ?? args.quantity));
      }
      const { currency } = SHOPS[SHOP_OF[auth.token]];
      leaks.push(
        ...(result.items ?? [result]).filter(({ data }) => (data?.currency ?? currency) !== currency),
      );
      return result;
    }

    const invariants = {
      async "each payment's refunds are those that the provider has sent"() {
        for (const { id, refunded } of await rows("SELECT id, refunded::int FROM payments")) {
          const sent = provider.effects.filter(({ payload }) => payload.id === id);
          assert.equal(refunded, sent.reduce((sum, { payload }) => sum + payload.cents, 0));
        }
      },
      "an order agrees with its payment, and gets back no more than it paid": () =>
        isEmpty(`SELECT o.id FROM orders o JOIN payments p ON (p.shop, p.order_id) = (o.shop, o.id)
          WHERE p.refunded <> o.refunded OR p.amount <> o.total OR p.refunded > p.amount OR p.state = 'refunding'`),
      async "each unit is in stock or in an order"() {
        const counted = await rows(`SELECT id, stock::int, (
          SELECT coalesce(sum((line ->> 'quantity')::int), 0)::int FROM orders, jsonb_array_elements(lines) line
          WHERE line ->> 'product_id' = products.id AND orders.state NOT IN ('cancelled', 'expired')) AS ordered FROM products`);
        for (const { id, stock, ordered } of counted) {
          assert.deepEqual([stock >= 0, stock + ordered], [true, supplied.get(id)]);
        }
      },
      "no shop sees another's records": () => assert.deepEqual(leaks, []),
    };
    return { kit: { ...market, call }, invariants };
  }

  const callers = Object.keys(SHOP_OF).map((token) => ({ token }));
  const inputs = { payment_refund: (random) => ({ cents: [3_04, 45_00, 110_00][Math.floor(random() * 3)] }) };
  expect((await simulate({ callers, open, inputs, runs: 25 })).unreached).toEqual([]);
});
