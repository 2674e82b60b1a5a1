// The default card's forms store exactly what the person meant.
import process from "node:process";
import { defaultCard } from "@afford/chat-kit/card";
import { ADA, createCustomers } from "../../fixtures/customers.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { gate } from "../../support/promises.ts";
import { CHROMIUM, eventually } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { needs } from "../support/programs.ts";
import { randomRecords } from "../support/random-records.ts";

const C1 = { id: "c1" };

describe("the default card's forms", needs(CHROMIUM), () => {
  const { show, visit } = withBrowser();

  /** Opens a form on Ada's record in a chat. `save` sends it, and resolves to what is then stored. */
  async function edit(title: string, { options = {}, quirks = {} } = {}) {
    const shop = createCustomers(options);
    const card = await show(shop.kit, "customer_get", C1, { height: 2400, ...quirks });
    await card.press(title);
    async function save() {
      const writes = shop.inputs.length;
      await card.press(["Edit", "Replace"].includes(title) ? "Save" : title);
      await eventually(() => shop.inputs.length > writes);
      await card.frame.locator("#form").waitFor({ state: "detached" });
      return shop.customers.get("c1").view;
    }
    return { ...shop, ...card, save, group: (name) => card.frame.getByRole("group", { name, exact: true }) };
  }

  it("start from the record, and change only the field that was changed", async () => {
    const form = await edit("Replace", { quirks: { width: 320, context: { theme: "dark" } } });
    expect([await form.field("Name").inputValue(), await form.field("Credit").inputValue()])
      .toEqual(["Ada Ltd", "420.50"]);
    expect(await form.violations()).toEqual([]);
    expect(await form.frame.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
    await form.field("Email").fill("new@example.com");
    // The address is left out, though its country has a default. The time keeps its seconds.
    expect(await form.save()).toEqual({ ...ADA, email: "new@example.com" });
    expect(form.faults).toEqual([]);
  });

  it("send an unticked flag, an emptied field and an added line, where every field is optional", async () => {
    const form = await edit("Edit");
    await form.field("Vip").uncheck();
    await form.field("Phone").fill("");
    await form.field("Note").fill("");
    await form.press("Add to Lines");
    await form.group("Line 3").getByLabel("Item").fill("Pot");
    await form.group("Line 3").getByLabel("Price").fill("19.99");
    await form.field("Street").fill("Storgata 1");
    expect(await form.save()).toEqual({
      ...ADA,
      vip: false,
      phone: null,
      note: "",
      lines: [...ADA.lines, { item: "Pot", price: 1999 }],
      address: { street: "Storgata 1", country: "NO" },
    });
  });

  it("offer a nested union as a choice, and then that choice's fields", async () => {
    const form = await edit("Edit");
    expect(await form.field("Last4").inputValue()).toBe("4242");
    await form.field("Method").selectOption("bank");
    await form.field("Iban").fill("NO93");
    expect(await form.frame.locator("textarea.code").count()).toBe(0);
    expect((await form.save()).payment).toEqual({ method: "bank", iban: "NO93", instant: true });
  });

  it("take a time in the chat app's zone, name the zone, and refuse a time that its clocks skip", async () => {
    const form = await edit("Edit", { quirks: { context: { timeZone: "America/Chicago" } } });
    expect(await form.field("Call at").inputValue()).toBe("2027-03-04T03:30");
    await form.sees("Time zone: America/Chicago");
    await form.field("Call at").fill("2027-03-14T02:30");
    await form.press("Save");
    expect(await form.faultAt("Call at")).toBe(
      "This time does not exist in America/Chicago, because the clocks change.",
    );
    await form.field("Call at").fill("2027-03-05T09:00");
    expect((await form.save()).call_at).toBe("2027-03-05T15:00:00Z");
    expect(await form.text()).toMatch(/9:00\sAM CST/);
  });

  it("take amounts as people type them, and show them as money", async () => {
    const form = await edit("Edit");
    await form.sees("$420.50");
    const mistakes = {
      "12.5051": "Use at most 2 decimal places.",
      "1,250": "Enter $1,000.00 or less.",
      "€5": "Enter a number, such as 12.00.",
    };
    for (const [typed, message] of Object.entries(mistakes)) {
      await form.field("Credit").fill(typed);
      await form.press("Save");
      expect(await form.faultAt("Credit")).toBe(message);
    }
    for (const [typed, cents] of Object.entries({ "12.50": 1250, " $ 19.99": 1999, "8,2": 820 })) {
      await form.field("Credit").fill(typed);
      expect((await form.save()).credit).toBe(cents);
      await form.press("Edit");
    }
    await form.sees("$8.20");
  });

  for (const versioned of [true, false]) {
    it(`never overwrite another person's change, ${versioned ? "with" : "without"} versions`, async () => {
      const form = await edit("Replace", { options: { versioned } });
      await form.field("Email").fill("mine@example.com");
      await form.kit.call("customer_edit", { ...C1, name: "Theirs" });
      await form.frame.getByRole("heading", { name: "Theirs" }).waitFor();
      await form.press("Save");
      await form.sees("Something changed meanwhile");
      expect(form.inputs.length).toBe(1);
      expect(await form.save()).toEqual({ ...ADA, name: "Theirs", email: "mine@example.com" });
    });
  }

  it("keep what was typed after Escape, and after the state has moved", async () => {
    const form = await edit("Edit", { options: { live: false } });
    await form.field("Note").fill("A long thought");
    await form.page.keyboard.press("Escape");
    expect(await form.focused()).toBe("button Edit");
    await form.page.keyboard.press("Enter");
    expect(await form.field("Note").inputValue()).toBe("A long thought");

    await form.kit.call("customer_close", C1)
      .catch(({ allowed_next_actions: [{ args }] }) => form.kit.call("customer_close", args));
    await form.press("Save");
    await form.isNow("closed");
    await form.sees("This action is no longer available");
    await form.page.keyboard.press("Escape");
    expect(await form.field("Note").inputValue()).toBe("A long thought");
  });

  it("keep pasted lines, take spaces for no answer, and state a limit in plain words", async () => {
    const form = await edit("Replace");
    await form.field("Note").fill("");
    await form.page.keyboard.insertText("One\nTwo");
    await form.field("Name").fill("   ");
    await form.press("Save");
    expect([await form.faultAt("Name"), await form.focused()]).toEqual(["This is required.", "input Name"]);
    await form.field("Name").fill("x".repeat(21));
    await form.press("Save");
    expect(await form.faultAt("Name")).toBe("Use at most 20 characters. This has 21.");
    await form.field("Name").fill("Ada");
    expect((await form.save()).note).toBe("One\nTwo");
  });

  it("send no null for a field that the person never saw filled or touched", async () => {
    const form = await edit("Set phone");
    await form.press("Set phone");
    expect(await form.faultAt("Phone")).toBe("Fill this in, or choose to leave it empty.");
    await form.press("Leave empty");
    expect((await form.save()).phone).toBe(null);
  });

  it("say so when a field could not be emptied", async () => {
    const form = await edit("Edit");
    await form.field("Website").fill("");
    expect((await form.save()).website).toBe(ADA.website);
    await form.sees("Saved, but could not clear: Website");
  });

  it("pick a reference from its list, by search where that is long, and follow the chosen currency", async () => {
    const { kit, inputs } = createCustomers({ customerCount: 40 });
    const card = await show(kit, "order_list");
    await card.press("New order");
    await card.field("Number").fill("No. 1");
    await card.field("Search Customer").fill("no. 37");
    await card.field("Customer").selectOption({ label: "Customer no. 37" });
    await card.field("Total").fill("1.250,5");
    // The currency is still to come, so the amount is not asked for in the smallest unit.
    expect(await card.text()).not.toContain("smallest unit");
    await card.field("Currency").selectOption("KWD");
    expect(await card.violations()).toEqual([]);
    await card.press("New order");
    await card.isNow("paid");
    expect(inputs).toMatchObject([{ customer_id: "c37", total: 1_250_500, currency: "KWD" }]);
  });

  it("merge a newer record into a union, and say where both people changed the same list", async () => {
    const form = await edit("Replace");
    const bank = { method: "bank", iban: "NO93", instant: true };
    await form.press("Cancel");
    await form.kit.call("customer_edit", { ...C1, name: "Banked", payment: bank });
    await form.sees("Banked");
    await form.press("Replace");
    await form.field("Iban").fill("NO94");
    await form.group("Line 1").getByLabel("Item").fill("Coffee");
    await form.kit.call("customer_edit", {
      ...C1,
      name: "Theirs",
      payment: { ...bank, instant: false },
      lines: [],
    });
    await form.sees("Theirs");
    await form.press("Save");
    await form.group("Lines").getByText("This has changed since you began").waitFor();
    expect((await form.save()).payment).toEqual({ method: "bank", iban: "NO94", instant: false });
  });

  it("read an amount in the one currency of the ticked rows, if they have one, and the rows can't change meanwhile", async () => {
    const { kit, inputs } = createCustomers();
    const card = await visit(kit, "#/order");
    for (const number of [1001, 1002]) await card.field(`Select No. ${number}`).check();
    await card.press("Discount several (2)");
    expect(await card.field("Select No. 1003").isDisabled()).toBe(true);
    await card.sees("In the currency’s smallest unit");
    await card.press("Cancel");
    await card.field("Select No. 1001").uncheck();
    await card.press("Discount several (1)");
    await card.field("Total").fill("500");
    await card.press("Discount several (1)");
    await card.sees("1 done, 0 refused");
    expect(inputs).toEqual([{ total: 500 }]);
  });

  it("keep an amount's digits when its currency is changed, and take no typing during a save", async () => {
    const { kit, orders, hooks } = createCustomers();
    const saving = gate();
    hooks.before = (capability) => capability === "order_edit" && saving.opened;
    const card = await visit(kit, "#/order/o2");
    await card.press("Edit");
    await card.field("Currency").selectOption("EUR");
    await card.field("Number").press("Enter");
    await card.page.keyboard.type("late");
    expect(await card.field("Number").inputValue()).toBe("No. 1002");
    saving.open();
    await card.sees("€2,500.00");
    expect(orders.get("o2").view.total).toBe(250_000);
  });

  it("use the author's words for the chat app's locale", async () => {
    const messages = {
      de: { cancel: "Abbrechen", required: "Pflichtfeld" },
      "de-AT": { required: "Bitte <b>" },
    };
    const context = { locale: "de-AT" };
    const card = await show(createCustomers().kit, "customer_get", C1, { context }, {
      card: defaultCard({ messages }),
    });
    await card.press("Replace");
    expect(await card.field("Credit").inputValue()).toBe("420,50");
    await card.field("Name").fill("");
    await card.press("Save");
    expect(await card.faultAt("Name")).toBe("Bitte <b>");
    expect(await card.buttons()).toEqual(expect.arrayContaining(["Abbrechen", "Add"]));
    expect(await card.frame.locator("html").getAttribute("lang")).toBe("de-at");
  });

  it("use the author's headline for an error code", async () => {
    const card = await show(createCustomers().kit, "customer_get", { id: "c404" }, {}, {
      card: defaultCard({ messages: { en: { NOT_FOUND: "No such customer here" } } }),
    });
    await card.sees("No such customer here");
  });

  it("change nothing when an edit is saved untouched, for generated schemas and records", async () => {
    const { kit, records, saved } = randomRecords(Number(process.env.SEEDS ?? 60));
    const { page, faults } = await visit(kit);
    for (const { address, key, view } of records) {
      // Driven from inside the page, which is many times faster than a click at a time.
      const shown = await page.evaluate(async ([address, key]) => {
        async function find(selector) {
          while (!document.querySelector(selector)) await new Promise((resolve) => setTimeout(resolve));
          return document.querySelector(selector);
        }
        location.hash = address;
        (await find(`footer button[data-focus*="${key}"]`)).click();
        (await find("#form [type=submit]")).click();
        return (await find(".badge.good, .notice, .fault:not(:empty)")).textContent;
      }, [address, key]);
      expect([address, shown, saved.get(key)]).toEqual([address, "done", view]);
    }
    expect(faults).toEqual([]);
  });
});
