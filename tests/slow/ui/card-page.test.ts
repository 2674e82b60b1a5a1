import { createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";
// Finding things in the default card, and its web page as a web app.
import { ADA, createCustomers } from "../../fixtures/customers.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { CHROMIUM, eventually } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { needs } from "../support/programs.ts";

describe("the default card", needs(CHROMIUM), () => {
  const { show, visit } = withBrowser();
  const row = ({ frame }, name: string) => frame.getByRole("row", { name });

  it("shows a list's total and columns, and filters and sorts it", async () => {
    const card = await show(createCustomers().kit, "order_list", {}, { height: 2000 });
    // The author's page of 30 is too large for a model, so it comes in parts.
    const firstPart = `${card.result.structuredContent.items.length} of 70`;
    await card.sees(firstPart);
    await row(card, "No. 1001 €12.50 Ada Ltd paid").waitFor();
    await row(card, "No. 1002 ¥2,500 Customer no. 2 paid").waitFor();
    expect(await card.text()).not.toContain("not a column");
    await card.field("State").selectOption("shipped");
    await card.sees("7 of 7");
    await card.field("Sort").selectOption("newest");
    await eventually(async () => await card.frame.locator("tbody th").first().innerText() === "No. 1070");
    await card.field("Customer").selectOption({ label: "Ada Ltd" });
    await card.sees("3 of 3");
    expect(await card.violations()).toEqual([]);
    await card.press("Clear");
    await card.sees(firstPart);
    expect(card.faults).toEqual([]);
  });

  it("loads every part of a split page, and keeps them after a visit to a record", async () => {
    const items = Array.from(
      { length: 12 },
      (_, n) => ({ id: `${n}`, state: "open", view: { payee: `Payee ${n}` } }),
    );
    const invoice = defineResource({
      name: "invoice",
      states: ["open"],
      view: z.object({ payee: z.string() }),
      heading: "payee",
      load: (id) => items[id],
      list: { title: "Invoices", execute: () => ({ items }) },
    });
    const kit = createKit({ resources: [invoice], ctx: null, principal: () => "me", textBudget: 1200 });
    const card = await show(kit, "invoice_list");
    const payees = () => card.frame.locator("tbody th").allInnerTexts();
    await card.button("Next page").waitFor();
    for (let shown; (shown = (await payees()).length) < items.length;) {
      await card.press("Next page");
      await eventually(async () => (await payees()).length > shown);
    }
    await card.press("Payee 11");
    await card.press("Back to Invoices");
    await card.button("Payee 0").waitFor();
    expect(await payees()).toEqual(items.map(({ view }) => view.payee));
    expect(await card.buttons()).not.toContain("Next page");
    expect(card.faults).toEqual([]);
  });

  it("does not make a column of the heading when one record's heading is blank", async () => {
    const items = ["Acme", " "].map((payee, id) => ({
      id: `${id}`,
      state: "open",
      view: { payee, cents: 5 },
    }));
    const invoice = defineResource({
      name: "invoice",
      states: ["open"],
      view: z.object({ payee: z.string(), cents: z.int() }),
      heading: "payee",
      load: () => null,
      list: { title: "Invoices", execute: () => ({ items }) },
    });
    const card = await show(
      createKit({ resources: [invoice], ctx: null, principal: () => "me" }),
      "invoice_list",
      {},
    );
    await row(card, "Invoice 1 5").waitFor();
    expect(await card.text()).not.toContain("Payee");
  });

  it("keeps a row's values on a phone, and ships the ticked rows by keyboard", async () => {
    const { kit, orders } = createCustomers();
    const card = await visit(kit, "#/order", { width: 280, height: 640 });
    await row(card, "No. 1001").getByText("€12.50").waitFor();
    await row(card, "No. 1001").getByRole("link", { name: "Ada Ltd" }).waitFor();
    for (const number of [1001, 1002, 1003]) await card.field(`Select No. ${number}`).press("Space");
    expect(await card.page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
    expect(await card.violations()).toEqual([]);
    await card.button("Ship several (3)").press("Enter");
    await card.sees("2 done, 1 refused");
    expect(await card.text()).toMatch(/No. 1002: That can’t be done now\s+We don't ship to Japan/);
    expect(["o1", "o2", "o3", "o4"].map((id) => orders.get(id).state))
      .toEqual(["shipped", "paid", "shipped", "paid"]);
  });

  it("shows why a move is blocked, follows links both ways, and draws a history", async () => {
    const { kit } = createCustomers();
    await kit.call("customer_edit", { id: "c2", email: "two@example.com" }, { token: "grace" });
    const card = await show(kit, "order_get", { id: "o2" }, { height: 2000 });
    await card.sees("Ship: We don't ship to Japan");
    await card.frame.getByRole("link", { name: "Customer no. 2" }).click();
    await card.frame.getByText("History").press("Enter");
    await card.sees("Email two@example.com");
    expect(await card.frame.locator(".timeline").innerText()).toContain("by grace");
    expect(await card.violations()).toEqual([]);
    await card.frame.getByRole("link", { name: "Orders" }).click();
    await card.sees(/\b\d+ of 23/);
    await card.press("Back to Customer no. 2");
    await card.press("Back to No. 1002");
    await card.isNow("paid");
  });

  it("puts a record's actions above its history", async () => {
    const card = await visit(createCustomers().kit, "#/customer/c1");
    const topOf = async (locator) => (await locator.boundingBox()).y;
    expect(await topOf(card.button("Close"))).toBeLessThan(await topOf(card.page.locator("summary")));
  });

  it("labels a reference without the word ID, since it shows a name", async () => {
    const { kit } = createCustomers();
    const untitled = JSON.parse(JSON.stringify(kit.list()).replaceAll('"title":"Customer"', '"x":0'));
    const card = await visit(kit);
    await card.page.route("**/manifest", (route) => route.fulfill({ json: { capabilities: untitled } }));
    await card.page.reload();
    await card.button("No. 1001").waitFor();
    expect(await card.page.locator("thead th, .filters label").allInnerTexts())
      .toEqual(["State", "Customer", "Sort", "Order", "Total", "Customer", "State"]);
  });

  it("offers a new record in a filter's menu, on a return to the list and when the menu is opened", async () => {
    const { kit } = createCustomers();
    const card = await visit(kit, "#/order");
    const offers = (name: string) =>
      card.field("Customer").locator("option", { hasText: name }).waitFor({ state: "attached" });
    await offers("Ada Ltd");
    await card.press("No. 1001");
    await card.isNow("paid");
    await kit.call("customer_create", { ...ADA, name: "Newer" });
    await card.press("Back to Orders");
    await offers("Newer");
    await kit.call("customer_create", { ...ADA, name: "Newest" });
    await card.field("Customer").focus();
    await offers("Newest");
  });

  describe("as a web page", () => {
    it("goes back from a create form to its list, and forward to what was typed", async () => {
      const card = await visit(createCustomers().kit, "#/customer");
      await card.press("Orders");
      await card.press("New order");
      await card.field("Number").fill("No. 7");
      await card.page.goBack();
      await card.button("No. 1001").waitFor();
      await card.page.goForward();
      expect(await card.field("Number").inputValue()).toBe("No. 7");
      await card.press("Cancel");
      await eventually(() => card.page.evaluate(() => navigation.canGoForward));
      await card.page.goBack();
      await card.button("New customer").waitFor();
    });

    it("has an address and a title for each list, filter and record", async () => {
      const card = await visit(createCustomers().kit, "", { page: { token: "secret" } });
      const { page } = card;
      const isAt = (hash: string, title: string) =>
        eventually(async () => new URL(page.url()).hash === hash && await page.title() === `${title} · Desk`);
      await card.field("State").selectOption("shipped");
      await isAt("#/order?state=shipped", "Orders");
      await card.press("No. 1020");
      await isAt("#/order/o20", "No. 1020");
      expect(await page.locator("table.list").count()).toBe(0);
      expect(await card.violations()).toEqual([]);
      await page.reload();
      await card.isNow("shipped");
      await page.goBack();
      await card.sees("7 of 7");
      expect(await card.field("State").inputValue()).toBe("shipped");
      await page.goForward();
      await isAt("#/order/o20", "No. 1020");
      expect([page.url().includes("secret"), card.faults]).toEqual([false, []]);
    });

    it("never writes because an address was opened, and says when one leads nowhere", async () => {
      const { kit, inputs } = createCustomers();
      const card = await visit(kit, "#/remind");
      await card.button("Remind everyone").waitFor();
      for (
        const [hash, text] of [["#/order_ship", "Page not found"], ["#/order/%E0%A4", "Not found"]]
      ) {
        await card.page.evaluate((hash) => location.hash = hash, hash);
        await card.sees(text);
      }
      await card.page.evaluate(() => location.hash = "#/customer?search=2");
      await card.sees("1 of 1");
      expect(await card.field("Search").inputValue()).toBe("2");
      expect([inputs, card.faults]).toEqual([[], []]);
    });

    it("comes back to the loaded rows and the scroll position, and then freshens them", async () => {
      const { kit } = createCustomers();
      const card = await visit(kit, "#/order", { width: 1240, height: 700 });
      await card.press("Next page");
      await card.button("No. 1045").scrollIntoViewIfNeeded();
      const scrolled = await card.page.evaluate(() => scrollY);
      await card.press("No. 1045");
      await card.isNow("paid");
      await kit.call("order_ship", { id: "o44" });
      await card.page.goBack();
      await row(card, "No. 1044").getByText("shipped").waitFor();
      await card.sees("60 of 70");
      expect([scrolled > 1000, await card.page.evaluate(() => scrollY)]).toEqual([true, scrolled]);
    });
  });
});
