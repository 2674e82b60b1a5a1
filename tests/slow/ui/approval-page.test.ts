// The page on which a person approves what a model has proposed.
import { Buffer } from "node:buffer";
import { toAgentTools } from "@afford/chat-kit/agent";
import { cardPage } from "@afford/chat-kit/card";
import { createKitApp } from "@afford/chat-kit/express";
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

describe("an approval link", needs(CHROMIUM), () => {
  const { browser, opened } = withBrowser();

  async function desk(options = {}) {
    const { kit, world } = bills(options);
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
    expect([await first.field("Cents").inputValue(), await first.field("Memo").inputValue()])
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
    await page.field("Cents").fill("99");
    expect(await page.buttons()).toEqual(["Review", "Reject"]);
    await page.press("Review");
    await page.sees("Enter $50.00 or less.");
    await page.field("Cents").fill("1");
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

  it("writes once when the response is lost and Approve is pressed again", async () => {
    const { world, open, linkFor } = await desk();
    const page = await open(await linkFor("donate", { cents: 5, idempotency_key: "the model's" }));
    await page.sees("Donate 5?");
    await page.page.route("**/donate", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.press("Approve");
    await page.sees("It may have gone through");
    await page.press("Approve");
    await page.sees("This link was already used");
    expect(world.done).toEqual(['sam donate - {"cents":5}']);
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
    await clerk.sees("Clerks change nothing");
    expect([await clerk.text(), await clerk.buttons()]).toEqual([
      expect.stringContaining("Signed in as clerk"),
      [],
    ]);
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
