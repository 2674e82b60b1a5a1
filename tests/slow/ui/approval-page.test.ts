// The page on which a person approves what a model has proposed.
import { Buffer } from "node:buffer";
import { createKit, defineResource } from "@afford/chat-kit";
import { toAgentTools } from "@afford/chat-kit/agent";
import { cardPage } from "@afford/chat-kit/card";
import { createKitApp } from "@afford/chat-kit/express";
import { z } from "zod";
import { bills } from "../../fixtures/bills.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { INFO, serve } from "../../support/servers.ts";
import { CHROMIUM, hands, newPage } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { needs } from "../support/programs.ts";

const B1 = { id: "b1" };
const forged = (...proposal: unknown[]) =>
  `#approve=${Buffer.from(JSON.stringify(proposal)).toString("base64url")}`;
const KEY = "a".repeat(32);

/** Changes who an open page's calls come from, as a sign-in in another tab does. */
const signInAs = ({ page }, user: string) =>
  page.route(
    "**/api/**",
    (route) => route.continue({ headers: { ...route.request().headers(), authorization: `Bearer ${user}` } }),
  );

/** A product whose amounts are in the currency that the record's id starts with. */
function wallets() {
  const world = { done: [] };
  const load = (id) => ({ id, state: "open", view: { currency: id.slice(0, 3) } });
  const wallet = defineResource({
    name: "wallet",
    states: ["open"],
    view: z.object({ currency: z.string() }),
    fields: { amount: { as: "money", currency: { field: "currency" }, minor: true } },
    load,
    transitions: {
      spend: {
        title: "Spend",
        from: ["open"],
        to: "open",
        bulk: true,
        confirm: "Spend?",
        input: z.object({
          amount: z.int(),
          note: z.string().nullish(),
          tags: z.array(z.string()).optional(),
        }),
        execute: (input, { id }) => (world.done.push(input), load(id)),
      },
    },
  });
  return { world, kit: createKit({ resources: [wallet], principal: () => ({ id: "sam" }) }) };
}

/** A product in which every tenant has a user 1 and a payment 1. A token is the name of a tenant. */
function shops({ idScope = ({ tenant }) => tenant }) {
  const world = { done: [] };
  const load = (id) => ({ id, state: "open", view: {} });
  const execute = (_, { capability, principal }) => (
    world.done.push(`${principal.tenant} ${capability}`), load("1")
  );
  const payment = defineResource({
    name: "payment",
    states: ["open"],
    view: z.object({}),
    idScope,
    load,
    create: { title: "Charge", confirm: "Charge?", execute },
    transitions: {
      refund: { title: "Refund", from: "open", bulk: true, confirm: "Refund?", execute },
      attach: { title: "Attach", from: "open", input: z.object({ receipt: z.file() }), execute },
    },
  });
  const principal = ({ token }) => ({ id: "1", tenant: token });
  return { world, kit: createKit({ resources: [payment], principal, tenant: ({ tenant }) => tenant }) };
}

describe("an approval link", needs(CHROMIUM), () => {
  const { browser, opened } = withBrowser();

  async function desk(options = {}, product = bills) {
    const { kit, world } = product(options);
    const app = createKitApp(kit, INFO)
      .get(
        "/framed",
        (_, response) => response.send(`<iframe src="/${forged("bill_pay", KEY, B1)}"></iframe>`),
      )
      .get(
        "/",
        ({ query }, response) =>
          response.send(cardPage({ baseUrl: "/api/kit", title: "Bills", token: query.user ?? "sam" })),
      );
    const server = await serve(app);
    opened.push(server);
    const tools = toAgentTools(kit, { auth: { token: "ada" }, approvalUrl: server.url });

    async function open(link: string, size = {}) {
      const { page, faults } = await newPage(browser(), size);
      await page.goto(new URL(link, server.url).href);
      return { ...hands(page), page, faults };
    }
    /** The link that Ada's model is given. */
    async function linkFor(name: string, args: object) {
      const { data } = await tools.find((tool) => tool.name === name)!.execute(args, { toolUseId: "t" });
      return data.error.details.url as string;
    }
    return { world, open, linkFor };
  }

  it("shows who, the record, each argument and the question, and writes once as whoever opens it", async () => {
    const { world, open, linkFor } = await desk();
    const link = await linkFor("bill_tip", { ...B1, cents: 250, memo: "<b>Thanks</b>" });
    const [first, second] = [await open(link, { width: 280 }), await open(link)];
    await Promise.all([first.sees("Tip Payee 1 250?"), second.sees("Tip Payee 1 250?")]);
    expect(await first.text()).toMatch(/Signed in as sam[^]*Payee 1[^]*Open[^]*\$1\.00/);
    expect([await first.field("Amount").inputValue(), await first.field("Memo").inputValue()])
      .toEqual(["2.50", "<b>Thanks</b>"]);
    expect(await first.buttons()).toEqual(["Approve", "Reject"]);
    expect([await first.violations(), await first.page.evaluate(() => document.documentElement.scrollWidth)])
      .toEqual([[], 320]);
    await first.field("Memo").press("Enter");
    expect(world.done).toEqual([]);

    await first.press("Approve");
    await first.sees("Approved");
    await second.press("Approve");
    await second.sees("This link was already used");
    await first.page.reload();
    await first.sees("This link was already used");
    expect([await first.buttons(), first.faults]).toEqual([[], []]);
    expect(world.done).toEqual(['sam bill_tip b1 {"cents":250,"memo":"<b>Thanks</b>"}']);
  });

  it("asks again after an edit, keeps a null, and is then used up", async () => {
    const { world, open, linkFor } = await desk();
    const link = await linkFor("bill_tip", { ...B1, cents: 250, memo: null });
    const page = await open(link);
    await page.sees("Tip Payee 1 250?");
    await page.field("Amount").fill("99");
    expect(await page.buttons()).toEqual(["Review", "Reject"]);
    await page.press("Review");
    await page.sees("Enter $50.00 or less.");
    await page.field("Amount").fill("1");
    await page.press("Review");
    await page.sees("Tip Payee 1 100?");
    await page.press("Approve");
    await page.sees("Approved");
    await (await open(link)).sees("This link was already used");
    expect(world.done).toEqual(['sam bill_tip b1 {"cents":100,"memo":null}']);
  });

  it("shows a change to the record, and needs a second approval", async () => {
    const { world, open, linkFor } = await desk();
    const page = await open(await linkFor("bill_pay", B1));
    await page.sees("Send 100 to Payee 1?");
    world.rows.get("b1")!.view.cents = 90000;
    await page.press("Approve");
    await page.sees("Send 90000 to Payee 1?");
    expect([await page.text(), world.done]).toEqual([
      expect.stringMatching(/\$900\.00[^]*Something changed/),
      [],
    ]);
    await page.press("Approve");
    await page.isNow("paid");
  });

  for (const button of ["Approve", "Reject"]) {
    it(`says that the write was made when its response is lost and ${button} is pressed`, async () => {
      const { world, open, linkFor } = await desk();
      const page = await open(await linkFor("donate", { cents: 5, idempotency_key: "the model's" }));
      await page.sees("Donate 5?");
      let isLost = false;
      await page.page.route("**/donate", async (route) => {
        if (isLost || route.request().postDataJSON().confirm_token === "ask") return route.continue();
        isLost = true;
        await route.fetch().then(() => route.abort());
      });
      await page.press("Approve");
      await page.sees("It may have gone through");
      await page.press(button);
      await page.sees("This link was already used");
      expect(world.done).toEqual(['sam donate - {"cents":5}']);
    });
  }

  it("shows an amount in its record's currency, or else in the smallest unit", async () => {
    const { world, open, linkFor } = await desk({}, wallets);
    const yen = await open(await linkFor("wallet_spend", { id: "JPY", amount: 1234 }));
    await yen.sees("Spend?");
    expect(await yen.field("Amount").inputValue()).toBe("1234");
    const dinars = await open(await linkFor("wallet_spend_many", { ids: ["KWD", "KWD 2"], amount: 1000 }));
    await dinars.sees("Spend?");
    expect(await dinars.field("Amount").inputValue()).toBe("1.000");
    await dinars.field("Amount").fill("2");
    await dinars.press("Review");
    await dinars.press("Approve");
    await dinars.sees("2 done");
    expect(world.done).toEqual([{ amount: 2000 }, { amount: 2000 }]);

    const mixed = await open(await linkFor("wallet_spend_many", { ids: ["JPY", "KWD"], amount: 1000 }));
    await mixed.sees("In the currency’s smallest unit");
    expect(await mixed.field("Amount").inputValue()).toBe("1000");
  });

  it("spells out an erasure, and text that a box would hide", async () => {
    const { open, linkFor } = await desk({}, wallets);
    const textOf = async (args) => {
      const page = await open(await linkFor("wallet_spend", { id: "JPY", amount: 1, ...args }));
      await page.sees("Spend?");
      return page.text();
    };
    expect(await textOf({ note: "short" })).not.toMatch(/empty|short/);
    expect(await textOf({ note: null, tags: [] })).toMatch(
      /Note\s+Will be set to empty\s+Tags\s+Will be set/,
    );
    expect(await textOf({ note: `${"As before, ".repeat(9)}but to XX99` })).toContain("but to XX99");
    expect(await textOf({ note: "ab\u202Ecd" })).toContain("ab[U+202E]cd");
  });

  it("needs a second approval if somebody else has signed in", async () => {
    const { world, open, linkFor } = await desk();
    const page = await open(await linkFor("bill_pay", B1));
    await page.sees("Send 100 to Payee 1?");
    await signInAs(page, "bob");
    await page.press("Approve");
    await page.sees("Signed in as bob");
    expect(world.done).toEqual([]);
  });

  describe("in a kit with tenants", () => {
    const OTHER_TENANT = "This link is for another organization";
    const as = (user: string, link: string) => `/?user=${user}${new URL(link).hash}`;

    it("works only in the tenant that it was made in", async () => {
      const { world, open, linkFor } = await desk({}, shops);
      const calls = { payment_refund: { id: "1" }, payment_refund_many: { ids: ["1"] }, payment_create: {} };
      for (const [name, args] of Object.entries(calls)) {
        const link = await linkFor(name, args);
        const [theirs, ours] = [await open(as("sam", link)), await open(as("ada", link))];
        await theirs.sees(OTHER_TENANT);
        expect(await theirs.buttons()).toEqual([]);
        await ours.press("Approve");
        await ours.sees("Approved");
      }
      expect(world.done).toEqual(["ada payment_refund", "ada payment_refund", "ada payment_create"]);
    });

    it("takes no file for another tenant's record", async () => {
      const { open, linkFor } = await desk({}, shops);
      const page = await open(as("sam", await linkFor("payment_attach", { id: "1" })));
      await page.sees(OTHER_TENANT);
      expect(await page.buttons()).toEqual([]);
    });

    it("stops if another tenant's user with the same name has signed in", async () => {
      const { world, open, linkFor } = await desk({}, shops);
      const page = await open(as("ada", await linkFor("payment_create", {})));
      await page.sees("Charge?");
      await signInAs(page, "sam");
      await page.press("Approve");
      await page.sees(OTHER_TENANT);
      expect(world.done).toEqual([]);
    });

    it("lets another tenant approve a write to a record whose id is global", async () => {
      const { world, open, linkFor } = await desk({ idScope: "global" }, shops);
      const page = await open(as("sam", await linkFor("payment_refund", { id: "1" })));
      await page.press("Approve");
      await page.sees("Approved");
      expect(world.done).toEqual(["sam payment_refund"]);
    });
  });

  it("lists the records of a bulk call, and makes a new record", async () => {
    const { world, open, linkFor } = await desk();
    const bulk = await open(await linkFor("bill_pay_many", { ids: ["b1", "b3", "b9"] }));
    await bulk.sees("b3: Send 300 to Payee 3?");
    expect(await bulk.text()).toMatch(/b9: Not found[^]*Payee 1\s+\$1\.00[^]*Payee 3\s+\$3\.00/);
    await bulk.press("Approve");
    await bulk.sees("2 done, 1 refused");

    const create = await open(await linkFor("bill_create", { payee: "Acme", cents: 5 }));
    await create.press("Approve");
    await create.isNow("open");
    expect(world.done.map((line) => line.split(" {")[0])).toEqual([
      "sam bill_pay b1",
      "sam bill_pay b3",
      "sam bill_create -",
    ]);
  });

  it("does nothing on Reject, and grants nothing to a person who may not", async () => {
    const { world, open, linkFor } = await desk();
    const link = await linkFor("bill_pay", B1);
    const page = await open(link);
    await page.sees("Send 100 to Payee 1?");
    await page.press("Reject");
    await page.sees("Nothing was done");
    const clerk = await open(link.replace("#", "?user=clerk#"));
    await clerk.sees("Signed in as clerk");
    await clerk.sees("Clerks change nothing");
    expect(await clerk.buttons()).toEqual([]);
    expect(world.done).toEqual([]);
  });

  it("writes nothing when a forged link is opened, and hides no argument", async () => {
    const calls: string[] = [];
    const { world, open, linkFor } = await desk({ onCall: ({ capability }) => calls.push(capability) });
    await (await open(forged("bill_list", KEY, {}))).sees("no access to what this link asks for");
    expect(calls).toEqual([]);
    const unconfirmed = await open(
      forged("bill_close", KEY, { ...B1, confirm_token: "", idempotency_key: "x" }),
    );
    await unconfirmed.sees("Close?");
    const hiding = await open(
      forged("bill_tip", KEY, { ...B1, cents: 5, memo: "m", extra: { iban: "XX99" } }),
    );
    await hiding.sees("Tip Payee 1 5?");
    expect(await hiding.text()).toMatch(/extra\.iban\s+"XX99"/);

    const link = await linkFor("bill_pay", B1);
    await (await open(`${link}).`)).sees("Send 100 to Payee 1?");
    for (const damaged of [link.slice(0, -4), forged("bill_pay", "short", B1), "#approve="]) {
      await (await open(damaged)).sees("This link is not complete");
    }
    await (await open("/framed")).page.frameLocator("iframe").getByText("a tab of its own").waitFor();
    expect(world.done).toEqual([]);
  });

  it("opens in a tab that shows the page already", async () => {
    const { open, linkFor } = await desk();
    const page = await open("#/bill/b2");
    await page.sees("Payee 2");
    await page.page.goto(await linkFor("bill_pay", B1));
    await page.sees("Send 100 to Payee 1?");
    await page.page.goBack();
    await page.sees("Payee 2");
  });
});
