// The market example's own server: on its embedded database, and as two processes that share PostgreSQL.
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { actingAs, memoryHistory, memoryLedger, memoryScheduler } from "@afford/chat-kit";
import { runTimers } from "@afford/chat-kit/testing";
import type { Browser } from "playwright-core";
import { Webhook } from "standardwebhooks";
import { type Database, openDatabase } from "../../../examples/market/database/open.ts";
import { createMarket } from "../../../examples/market/kit.ts";
import type { Mailer } from "../../../examples/market/mailer.ts";
import { Provider } from "../../../examples/market/provider.ts";
import { seed } from "../../../examples/market/seed.ts";
import { providerOf, USERS } from "../../../examples/market/users.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient, YES } from "../../support/clients.ts";
import { startServer } from "../../support/processes.ts";
import { bearer, post } from "../../support/servers.ts";
import { CHROMIUM, hands, launchBrowser, newPage } from "../support/card-host.ts";
import { until } from "../support/order-stores.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { needs } from "../support/programs.ts";

const SECRET = "a secret for this test";
const sign = (body: string, secret = SECRET) => createHmac("sha256", secret).update(body).digest("hex");

for (const database of ["PGlite", "PostgreSQL"]) {
  describe(`the market on ${database}`, { skip: database === "PostgreSQL" && skip }, () => {
    let postgres: Postgres | undefined;
    let servers: Awaited<ReturnType<typeof startServer>>[] = [];
    let turn = 0, customer_id: string, env: Record<string, string>;
    const nextUrl = () => servers[turn++ % servers.length].url;

    const posted = { alder: [], birch: [] };
    const secretOf = (shop: string) => `whsec_${btoa(shop.repeat(6))}`;
    const receiver = createServer(async (request, response) => {
      const shop = request.url!.slice(1);
      posted[shop].push(new Webhook(secretOf(shop)).verify(await text(request), request.headers));
      response.end();
    });

    beforeAll(async () => {
      if (database === "PostgreSQL") postgres = await startPostgres();
      await once(receiver.listen(0, "127.0.0.1"), "listening");
      const endpointOf = (shop) => ({
        url: `http://127.0.0.1:${receiver.address().port}/${shop}`,
        secret: secretOf(shop),
      });
      env = {
        DATABASE_URL: await postgres?.createDatabase() ?? "",
        WEBHOOK_SECRET: SECRET,
        SHOP_WEBHOOKS: JSON.stringify({ alder: endpointOf("alder"), birch: endpointOf("birch") }),
      };
      const start = () => startServer("examples/market/server.ts", env);
      servers = await Promise.all(postgres ? [start(), start()] : [start()]);
      customer_id = (await ada("customer_create", { name: "Kim", email: "kim@example.com" })).id;
    });
    afterAll(async () => {
      await Promise.all(servers.map((server) => server.stop()));
      await postgres?.close();
      receiver.close();
      // Neither lint nor `onError` had anything to say.
      expect(servers.map(({ output }) => output.stderr).join("")).toBe("");
    });

    /** Calls the HTTP API as a user, and gives the envelope or the error body. */
    const as = (user: string) => async (name: string, args = {}) =>
      (await post(`${nextUrl()}/api/kit/${name}`, args, bearer(user))).json();
    const [ada, amir, alex, bea] = ["ada", "amir", "alex", "bea"].map(as);
    const confirmed = async (user: typeof ada, name: string, args = {}) => {
      const { error } = await user(name, args);
      expect(error?.code).toBe("CONFIRMATION_REQUIRED");
      return user(name, error.allowed_next_actions[0].args);
    };
    const send = (body: string, signature = sign(body)) =>
      post(`${nextUrl()}/webhooks/payments`, body, { "x-signature": signature });
    const event = (payment_id: string, fields = {}) =>
      JSON.stringify({ id: randomUUID(), type: "payment.captured", shop: "alder", payment_id, ...fields });

    const newProduct = async (stock: number, price = 200_00, name = "Lamp") =>
      (await ada("product_create", { name, currency: "EUR", price, stock })).id;
    const stockOf = async (id: string) => (await ada("product_get", { id })).data.stock;
    const line = (product_id: string, quantity = 1) => ({ product_id, quantity });
    const place = (lines: object[], rest = {}) => alex("order_create", { customer_id, lines, ...rest });
    async function newOrder({ paid = true } = {}) {
      const product = await newProduct(1);
      const { id: order } = await place([line(product)]);
      const { items: [{ id: payment }] } = await ada("payment_list", { order_id: order });
      if (paid) expect((await send(event(payment))).status).toBe(200);
      return { product, order, payment };
    }

    it("seeds each shop once", async () => {
      expect((await bea("order_list")).total).toBe(4);
    });

    it("reserves every line or none", async () => {
      const [a, b] = [await newProduct(5), await newProduct(1)];
      const { total } = await ada("order_list");
      expect((await place([line(a, 2), line(b), line(b)])).error.message).toBe(
        'Not enough of "Lamp": 0 left',
      );
      expect((await place([line(a), line("nothing")])).error.code).toBe("NOT_FOUND");
      expect((await place([line(a)], { customer_id: "nobody" })).error.code).toBe("NOT_FOUND");
      expect([await stockOf(a), await stockOf(b), (await ada("order_list")).total]).toEqual([5, 1, total]);

      const placed = await place([line(a, 2), line(b), line(a)]);
      expect([placed.data.total, await stockOf(a), await stockOf(b)]).toEqual([800_00, 2, 0]);
      await confirmed(alex, "order_cancel", { id: placed.id });
      expect([await stockOf(a), await stockOf(b)]).toEqual([5, 1]);
    });

    it("sells the last item once, whatever the order of the lines", async () => {
      const [last, plenty] = [await newProduct(1), await newProduct(100)];
      const lines = [line(last), line(plenty)];
      const results = await Promise.all(
        Array.from({ length: 30 }, (_, at) => place(at % 3 ? lines : lines.toReversed())),
      );
      expect(results.map(({ error }) => error?.code ?? "sold").sort())
        .toEqual([...Array(29).fill("FORBIDDEN"), "sold"]);
      expect([await stockOf(last), await stockOf(plenty)]).toEqual([0, 99]);
    });

    it("places one order for one key", async () => {
      const product = await newProduct(10);
      const repeats = Array.from({ length: 6 }, () => place([line(product)], { idempotency_key: "once" }));
      expect(new Set((await Promise.all(repeats)).map(({ id }) => id)).size).toBe(1);
      expect(await stockOf(product)).toBe(9);
    });

    it("takes only signed events, each once and in any order", async () => {
      const { order, payment } = await newOrder({ paid: false });
      const body = event(payment);
      for (const signature of ["", "zz", sign(body, "another"), sign(`${body} `)]) {
        expect((await send(body, signature)).status).toBe(401);
      }
      for (const bad of ["", "{", "null", event(payment, { shop: "constructor" })]) {
        expect((await send(bad)).status).toBe(400);
      }
      expect((await send(event(payment, { shop: "birch" }))).status).toBe(404);
      expect(await (await send(event(payment, { type: "payment.failed" }))).json()).toEqual({
        state: "failed",
      });
      expect((await ada("order_get", { id: order })).state).toBe("pending");

      const answers = await Promise.all([1, 2, 3, 4].map(async () => (await send(body)).json()));
      expect(answers).toEqual(Array(4).fill({ state: "captured" }));
      expect((await send(event(payment, { type: "payment.failed" }))).status).toBe(200);
      expect(await ada("order_get", { id: order })).toMatchObject({ state: "paid", version: 2 });
    });

    it("sends back money that comes after the order was cancelled", async () => {
      const { order, payment } = await newOrder({ paid: false });
      await confirmed(alex, "order_cancel", { id: order });
      expect(await (await send(event(payment))).json()).toEqual({ state: "refunding" });
      expect((await ada("payment_wait", { id: payment })).state).toBe("refunded");
      expect(await ada("order_get", { id: order })).toMatchObject({
        state: "cancelled",
        data: { refunded: 200_00 },
      });
    });

    it("mails one receipt once a payment is captured", async () => {
      const { order, payment } = await newOrder({ paid: false });
      await Promise.all([send(event(payment)), send(event(payment))]);
      const mail = new RegExp(`Mail to kim@example.com: We have received €200.00 for order ${order}`, "g");
      await Promise.any(servers.map((server) => server.until("stdout", new RegExp(mail.source))));
      expect(servers.map(({ output }) => output.stdout).join("").match(mail)).toHaveLength(1);
    });

    it("posts each order's changes in order, to its own shop, under that shop's signature", async () => {
      const { order, payment } = await newOrder();
      await ada("payment_refund", { id: payment, cents: 5_00 });
      await ada("payment_wait", { id: payment });
      await ada("order_ship", { id: order });
      const heard = (shop: string) => posted[shop].filter(({ record_id }) => record_id === order);
      await until(() => heard("alder").length === 4 && posted.birch.length === 7);
      expect(heard("alder").map(({ type }) => type))
        .toEqual(["order_create", "order_mark_paid", "order_credit", "order_ship"]);
      expect(new Set(posted.birch.map(({ data }) => data.currency))).toEqual(new Set(["USD"]));
    });

    if (database === "PostgreSQL") {
      it("expires an order that a stopped server took", async (t) => {
        const hasty = await startServer("examples/market/server.ts", { ...env, PAY_WITHIN_SECONDS: "1" });
        t.after(hasty.stop);
        const product = await newProduct(3);
        const args = { customer_id, lines: [line(product, 2)] };
        const { id, stamp } = await (await post(`${hasty.url}/api/kit/order_create`, args, bearer("alex")))
          .json();
        hasty.process.kill("SIGTERM");
        expect([await hasty.exited, hasty.output.stderr]).toEqual([0, ""]);

        expect((await ada("order_wait", { id, since: stamp })).state).toBe("expired");
        expect(await stockOf(product)).toBe(3);
        expect((await ada("order_history", { id })).data.entries).toMatchObject([
          { to: "expired", surface: "timer", caller: "alder/system" },
          { to: "pending", surface: "http", caller: "alder/alex" },
        ]);
      });
    }

    it("runs a report in the background, slowly enough to cancel it", async () => {
      const { id, stamp } = await bea("report_create", { month: "2024-02" });
      expect((await ada("report_wait", { id })).error.code).toBe("NOT_FOUND");
      expect((await bea("report_wait", { id, since: stamp })).data.days_done).toBeGreaterThan(0);
      expect((await bea("report_cancel", { id })).state).toBe("cancelled");
      expect((await bea("report_export", { id })).error.code).toBe("ILLEGAL_TRANSITION");
      expect((await bea("report_create", { month: "2026-13" })).error.code).toBe("INVALID_INPUT");
    });

    it("refunds in parts, and needs a second person once they add up to more than the limit", async () => {
      const { order, payment: id } = await newOrder();
      const credited = async () =>
        (await ada("payment_wait", { id }), await ada("order_get", { id: order })).data.refunded;
      expect((await ada("payment_refund", { id, cents: 200_01 })).error.message).toBe(
        "Only €200.00 is left to refund",
      );
      await confirmed(ada, "payment_refund", { id, cents: 95_00 });
      for (const cents of [5_00, 1_00]) await credited().then(() => ada("payment_refund", { id, cents }));
      expect(await credited()).toBe(100_00);

      expect(await ada("payment_get", { id })).toMatchObject({
        state: "in_review",
        blocked: [{
          capability: "payment_approve_refund",
          reason: "A second person must approve your refund",
        }],
      });
      for (const user of [ada, alex]) {
        expect((await user("payment_approve_refund", { id })).error.code).toBe("FORBIDDEN");
      }
      await amir("payment_reject_refund", { id });
      await confirmed(ada, "payment_refund", { id, cents: 100_00 });
      expect(await credited()).toBe(100_00);
      expect((await confirmed(amir, "payment_approve_refund", { id })).state).toBe("refunding");
      expect(await credited()).toBe(200_00);
      expect((await ada("order_get", { id: order })).blocked).toMatchObject([{
        reason: "It was refunded in full",
      }]);
    });

    it("ships in bulk over MCP with one question, and reports each refusal", async (t) => {
      const ids = [await newOrder(), await newOrder({ paid: false }), await newOrder()].map(({ order }) =>
        order
      );
      const theirs = (await bea("order_list", { state: "paid" })).items[0].id;
      const asked: string[] = [];
      const client = await httpClient("modern", `${nextUrl()}/mcp`, {
        token: "alex",
        elicit: ({ message }) => (asked.push(message), YES),
      });
      t.after(() => client.close());
      const result = await client.callTool({ name: "order_ship_many", arguments: { ids: [...ids, theirs] } });
      expect(asked).toEqual(["Ship 2 orders?"]);
      expect(result.structuredContent).toMatchObject({
        items: [{ id: ids[0], state: "shipped" }, { id: ids[2], state: "shipped" }],
        refused: [{ id: ids[1], error: { code: "ILLEGAL_TRANSITION" } }, {
          id: theirs,
          error: { code: "NOT_FOUND" },
        }],
      });
    });

    it("keeps the shops apart, and the internal writes out of reach", async () => {
      const { product, order, payment } = await newOrder({ paid: false });
      const { items: [{ id: ownCustomer }] } = await bea("customer_list");
      const { items: [{ id: ownProduct }] } = await bea("product_list");
      const results = await Promise.all([
        bea("order_get", { id: order }),
        bea("order_cancel", { id: order }),
        bea("customer_statement", { id: customer_id }),
        bea("order_create", { customer_id: ownCustomer, lines: [line(product)] }),
        bea("order_create", { customer_id, lines: [line(ownProduct)] }),
        ada("payment_capture", { id: payment }),
        ada("product_release", { id: product, quantity: 1 }),
      ]);
      expect(results.map(({ error }) => error?.code)).toEqual(Array(7).fill("NOT_FOUND"));
      expect(await bea("order_list", { customer_id })).toMatchObject({ items: [], total: 0 });
      expect((await as("provider")("order_list")).error.code).toBe("UNAUTHENTICATED");
    });

    it("keeps awkward text and large sums, and refuses what it can't store", async () => {
      const name = `'); DROP TABLE orders; -- "\\ <b>👩‍👩‍👧 مرحبا $1`;
      const product = await newProduct(10_000, 1_000_000_00, name);
      const { id } = await place([line(product, 10_000)]);
      expect((await ada("order_get", { id })).data).toMatchObject({ total: 1e12, lines: [{ name }] });
      expect((await place([line(await newProduct(1, 1, "half \ud83d"))])).state).toBe("pending");

      const results = await Promise.all([
        ada("product_create", { name: "a\0b", currency: "EUR", price: 1, stock: 1 }),
        ada("product_create", { name: "  ", currency: "EUR", price: 1, stock: 1 }),
        ada("order_list", { cursor: "1e99" }),
        ada("order_list", { customer_id: "\0" }),
        ada("order_get", { id: "\0" }),
        ada("order_ship_many", { ids: ["\0"] }),
        place([]),
        ...[0, -1, 0.5].map((quantity) => place([line(product, quantity)])),
      ]);
      expect(results.map(({ error }) => error?.code)).toEqual(Array(10).fill("INVALID_INPUT"));
    });

    it("links a customer to their orders, in pages, and sums them in a statement", async () => {
      const { id } = await ada("customer_create", { name: "Lee", email: "lee@example.com" });
      const product = await newProduct(21, 7_00);
      const placed = await Promise.all(
        Array.from({ length: 21 }, () => place([line(product)], { customer_id: id })),
      );
      const { links: [link] } = await ada("customer_get", { id });
      const first = await ada(link.capability, link.args);
      const second = await ada(link.capability, { ...link.args, cursor: first.next_cursor });
      expect([first.total, second.total, second.next_cursor]).toEqual([21, 21, null]);
      expect([...first.items, ...second.items].map(({ id }) => id).sort()).toEqual(
        placed.map(({ id }) => id).sort(),
      );

      const { items: [payment] } = await ada("payment_list", { order_id: placed[0].id });
      await send(event(payment.id));
      await alex("payment_refund", { id: payment.id, cents: 2_00 });
      await alex("payment_wait", { id: payment.id });
      expect((await ada("customer_statement", { id })).data)
        .toEqual({ paid_orders: 1, paid: 7_00, refunded: 2_00, currency: "EUR" });
    });

    // The page is the same on both databases.
    if (database === "PostgreSQL") return;

    describe("its web page", needs(CHROMIUM), () => {
      let browser: Browser;
      beforeAll(async () => void (browser = await launchBrowser()));
      afterAll(() => browser?.close());

      /** Opens an address in a browser of its own, after choosing a user. */
      async function open(user: string, address?: string) {
        const { page } = await newPage(browser, {});
        await page.goto(nextUrl());
        await page.getByRole("link", { name: `${user} (` }).click();
        const actsAs = (name: string) =>
          page.locator("[aria-current=page]", { hasText: `${name} (` }).waitFor();
        await actsAs(user);
        if (address) await page.goto(new URL(address, nextUrl()).href);
        return { page, actsAs, ...hands(page) };
      }

      it("never makes a person act as the sender of a link", async () => {
        const { page } = await open("amir");
        const reader = await open("alex");
        const ownLink = await page.getByRole("link", { name: "amir (" }).evaluate((link) => link.href);
        expect(page.url()).not.toContain("amir");
        for (const link of [page.url(), ownLink]) {
          await reader.page.goto(link);
          await reader.actsAs("alex");
        }
      });

      it("opens an approval link as the user that the person chose", async (t) => {
        const { order } = await newOrder({ paid: false });
        const client = await httpClient("modern", `${nextUrl()}/mcp`, { token: "alex" });
        t.after(() => client.close());
        const { content } = await client.callTool({ name: "order_cancel", arguments: { id: order } });
        const card = await open("alex", /http\S+#approve=[\w-]+/.exec(content[0].text)![0]);
        await card.press("Approve");
        await card.isNow("Cancelled");
        expect((await ada("order_history", { id: order })).data.entries[0].caller).toBe("alder/alex");
      });

      it("saves a new product, whose price is typed in the shop's currency", async () => {
        const card = await open("bea", "#/product");
        await card.press("New product");
        await card.field("Name").fill("Teapot");
        await card.field("Currency").selectOption({ index: 1 });
        await card.field("Price").fill("19.90");
        await card.field("Stock").fill("3");
        await card.field("Stock").press("Enter");
        await card.sees("This shop sells in USD");
        await card.field("Currency").selectOption({ index: 2 });
        await card.field("Stock").press("Enter");
        await card.isNow("On sale");
        expect((await bea("product_list")).items[0].data).toEqual({
          name: "Teapot",
          price: 19_90,
          stock: 3,
          currency: "USD",
        });
      });

      it("leads from an unpaid order to a page that pays it", async () => {
        const { order } = await newOrder({ paid: false });
        const card = await open("alex", `#/order/${order}`);
        await card.press("Payment link");
        const link = (await card.page.getByRole("link", { name: /checkout/ }).getAttribute("href"))!;
        await card.page.goto(link);
        await card.press("Pay €200.00");
        await card.sees("This payment is captured.");
        expect((await ada("order_get", { id: order })).state).toBe("paid");
        expect((await ada("order_payment_link", { id: order })).error.code).toBe("ILLEGAL_TRANSITION");

        expect(await (await fetch(link, { method: "POST" })).text()).toContain("This payment is captured.");
        for (
          const wrong of [link.replace("alder", "birch"), link.replace("alder", "constructor"), `${link}%00`]
        ) {
          expect((await fetch(wrong)).status).toBe(404);
        }
      });

      it("ships a shop's paid orders", async () => {
        const card = await open("ben");
        await card.field("Select all").check();
        await card.press("Ship several (4)");
        await card.sees("Ship 3 orders?"); // the fourth is not paid
        await card.press("Ship several");
        await card.sees("3 done, 1 refused");
        expect((await bea("order_list", { state: "shipped" })).total).toBe(3);
      });
    });
  });
}

describe("the market's timers", { skip }, () => {
  const MINUTE = 60_000;
  let postgres: Postgres, database: Database;
  beforeAll(async () => {
    // It starts several times faster than PGlite.
    postgres = await startPostgres();
    database = await openDatabase(postgres.urlOf("postgres"));
  });
  afterAll(async () => {
    await database?.close();
    await postgres?.close();
  });

  /** The timers stay in memory, where `runTimers` can run them early. */
  function withMemoryStores(): Database {
    const inMemory = { ledger: memoryLedger(), history: memoryHistory(), scheduler: memoryScheduler() };
    return { ...database, stores: { ...database.stores, ...inMemory } };
  }

  /** A market with timers of its own, in which one order has reserved the only lamp. */
  async function withOrder(send: Mailer["send"] = () => Promise.resolve()) {
    const mailedTo: string[] = [];
    const mailer = { send: (mail, key) => send(mail, key).then(() => void mailedTo.push(mail.to)) };
    const provider = new Provider();
    const market = createMarket(withMemoryStores(), { mailer, provider });
    const { call } = actingAs(market, USERS[0]);
    const product = await call("product_create", { name: "Lamp", currency: "EUR", price: 20_00, stock: 1 });
    const customer = await call("customer_create", { name: "Kim", email: "kim@example.com" });
    const lines = [{ product_id: product.id!, quantity: 1 }];
    const id = (await call("order_create", { customer_id: customer.id!, lines })).id!;
    const { items: [payment] } = await call("payment_list", { order_id: id });
    return {
      market,
      provider,
      refund: (cents: number) => call("payment_refund", { id: payment.id!, cents }),
      /** What the order says was refunded, and what the provider has sent. */
      refunded: async () => [
        (await call("order_get", { id })).data.refunded,
        [...provider.refunds.values()].map(({ cents }) => cents),
      ],
      pay: () => actingAs(market, providerOf("alder")).call("payment_capture", { id: payment.id! }),
      /** The order's state, the lamp's stock and who has been sent a receipt. */
      look: async () => [
        (await call("order_get", { id })).state,
        (await call("product_get", { id: product.id! })).data.stock,
        mailedTo,
      ],
    };
  }

  it("free an unpaid order's stock after 15 minutes, and money that comes later goes back", async () => {
    const { market, pay, look, refunded } = await withOrder();
    await runTimers(market, { aheadMs: 14 * MINUTE });
    expect(await look()).toEqual(["pending", 0, []]);
    await runTimers(market, { aheadMs: 15 * MINUTE });
    expect(await look()).toEqual(["expired", 1, []]);
    await pay().then(() => runTimers(market));
    expect([await look(), await refunded()]).toEqual([["expired", 1, []], [20_00, [20_00]]]);
  });

  it("send a refund once if the provider times out after paying, and allow no other meanwhile", async (t) => {
    t.mock.method(console, "error", () => {});
    const { market, provider, pay, refund, refunded } = await withOrder();
    const send = provider.refund.bind(provider);
    t.mock.method(
      provider,
      "refund",
      (...args) => send(...args).then(() => Promise.reject(new Error("No answer"))),
      { times: 1 },
    );
    await pay().then(() => refund(3_04)).then(() => runTimers(market));
    await expect(refund(3_04)).rejects.toMatchObject({ code: "ILLEGAL_TRANSITION" });
    await runTimers(market, { aheadMs: MINUTE }).then(() => refund(3_04)).then(() => runTimers(market));
    expect(await refunded()).toEqual([6_08, [3_04, 3_04]]);
  });

  it("send a refund under a new key after the provider has declined it", async (t) => {
    t.mock.method(console, "error", () => {});
    const { market, provider, pay, refund, refunded } = await withOrder();
    provider.balance = 0;
    await pay().then(() => refund(3_04)).then(() => runTimers(market));
    expect(await refunded()).toEqual([0, []]);
    provider.balance = 10_00;
    await runTimers(market, { aheadMs: MINUTE });
    expect(await refunded()).toEqual([3_04, [3_04]]);
  });

  it("leave a paid order alone, and send its receipt after the capture", async () => {
    const { market, pay, look } = await withOrder();
    await pay();
    expect(await look()).toEqual(["paid", 0, []]);
    await runTimers(market, { aheadMs: 60 * MINUTE });
    expect(await look()).toEqual(["paid", 0, ["kim@example.com"]]);
  });

  it("show a failing receipt only to the operator, who can retry it", async (t) => {
    t.mock.method(console, "error", () => {});
    let isDown = true;
    const { market, pay, look } = await withOrder(() =>
      isDown ? Promise.reject(new Error("The email API is down")) : Promise.resolve()
    );
    const olga = actingAs(market, USERS.find(({ id }) => id === "olga")!);
    await pay();
    await runTimers(market);
    const { items } = await olga.call("failure_list", {});
    expect(items).toMatchObject([
      { state: "retrying", data: { resource: "order", name: "receipts", tenant: "alder", attempts: 1 } },
    ]);
    await expect(actingAs(market, USERS[0]).call("failure_get", { id: items[0].id! }))
      .rejects.toMatchObject({ code: "NOT_FOUND" });

    isDown = false;
    await olga.call("failure_retry", { id: items[0].id! });
    await runTimers(market);
    expect([await look(), (await olga.call("failure_list", {})).items]).toEqual([["paid", 0, [
      "kim@example.com",
    ]], []]);
  });

  it("add up a shop's month, which can then be downloaded", async () => {
    const market = createMarket(withMemoryStores());
    await seed(market, "birch");
    const { call } = actingAs(market, USERS.find(({ id }) => id === "bea")!);
    const month = (await call("order_list", {})).items[0].data.created_at.slice(0, 7);
    const { id, data: { days } } = await call("report_create", { month });
    await runTimers(market, { aheadMs: MINUTE });
    expect(await call("report_get", { id })).toMatchObject({
      state: "done",
      data: { days_done: days, paid_orders: 3, paid: 7 * 12_50 + 3 * 129_00, currency: "USD" },
    });
    const { attachments: [file] } = await call("report_export", { id });
    expect([file.name, atob(file.base64)]).toEqual([
      `report-${month}.csv`,
      `month,paid_orders,paid,refunded,currency\r\n${month},3,474.50,0.00,USD\r\n`,
    ]);
  });

  it("leave a person ten seconds to cancel a report, and then stop it", async () => {
    const market = createMarket(withMemoryStores());
    const { call } = actingAs(market, USERS[0]);
    const { id } = await call("report_create", { month: "2024-02" });
    await runTimers(market, { aheadMs: 10_000 });
    const { data } = await call("report_cancel", { id: id! });
    expect([data.days, data.days_done > 0, data.days_done < 29]).toEqual([29, true, true]);
    expect(await runTimers(market, { aheadMs: 60 * MINUTE })).toBe(0);
    expect(await call("report_get", { id: id! })).toMatchObject({ state: "cancelled", data });
  });
});
