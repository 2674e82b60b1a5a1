// The default card drops no write, and says truly and plainly what became of one.
import { ChatKitError } from "@afford/chat-kit";
import { createAccounts } from "../../fixtures/accounts.ts";
import { createCustomers } from "../../fixtures/customers.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { CHROMIUM } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { needs } from "../support/programs.ts";

describe("a write from the default card", needs(CHROMIUM), () => {
  const { visit } = withBrowser();

  async function edit(options = {}) {
    const bank = createAccounts(options);
    const card = await visit(bank.kit, "#/account/a1");
    await card.press("Edit");
    return { ...bank, ...card, send: () => card.page.locator("#form [type=submit]").click() };
  }

  it("is saved with a button that says Save, if it is an edit", async () => {
    const form = await edit();
    expect(await form.page.locator("#form button").allInnerTexts()).toEqual(["Save", "Cancel"]);
  });

  it("stops if a record with no version can't be read just before", async () => {
    const form = await edit({ versioned: false });
    await form.field("Name").fill("Mine");
    form.save("a1", { balance_cents: 7 });
    form.network.fault = ({ url }, response) => url.endsWith("_get") && response.writeHead(502).end();
    await form.send();
    await form.sees("Nothing was saved, because the record could not be checked for changes.");
    form.network.fault = () => false;
    await form.send();
    await form.sees("Something changed meanwhile");
    await form.send();
    await form.page.getByRole("heading", { name: "Mine" }).waitFor();
    expect(form.inputs).toEqual([{ name: "Mine", balance_cents: 7, currency: "USD" }]);
  });

  it("is not taken for a conflict if its form was opened on a query's own view", async () => {
    const { kit, inputs } = createAccounts({ versioned: false });
    const card = await visit(kit, "#/account/a1");
    await card.press("Summary");
    await card.sees("Size");
    await card.press("Pay");
    await card.field("Amount").fill("5");
    await card.press("Pay");
    await card.sees("$100.05");
    expect(inputs).toEqual([{ cents: 5 }]);
  });

  for (const versioned of [true, false]) {
    it(`is not taken for another person's after a lost response, ${versioned ? "with" : "without"} versions`, async () => {
      const form = await edit({ versioned });
      await form.field("Name").fill("First");
      await form.page.route("**/account_edit", (route) => route.fetch().then(() => route.abort()), {
        times: 1,
      });
      await form.send();
      await form.sees("It may have gone through");
      await form.field("Name").fill("Second");
      await form.send();
      await form.sees("Something changed meanwhile");
      expect(await form.faultAt("Name")).toBe("");
      await form.send();
      await form.page.getByRole("heading", { name: "Second" }).waitFor();
    });
  }

  it("is confirmed with a button that gives no other count than the question", async () => {
    const { kit, save } = createAccounts();
    save("a2", { name: "Yen", balance_cents: 1, currency: "JPY" });
    const card = await visit(kit, "#/account");
    await card.field("Select all").check();
    await card.press("Audit several (2)");
    await card.sees("Audit 1 of them?");
    expect(await card.page.locator("footer button").allInnerTexts()).toEqual(["Audit several", "Cancel"]);
  });

  it("is refused in words for a person, and in the author's own words if there are any", async () => {
    const { kit } = createCustomers();
    let refusal: ChatKitError | undefined;
    const call = (name, ...rest) =>
      refusal && name === "order_ship" ? Promise.reject(refusal) : kit.call(name, ...rest);
    const card = await visit({ ...kit, call }, "#/order/o1");
    async function answer() {
      await card.press("Ship");
      await card.page.locator("body:not(.busy) .notice").waitFor();
      return (await card.page.locator(".notice p").allInnerTexts()).join(" ");
    }
    const cases = [
      ["FORBIDDEN", undefined, "You may not use order_ship on this order", "You may not do this."],
      [
        "FORBIDDEN",
        "guard",
        "order_ship is not allowed with these arguments",
        "This is not allowed with these values.",
      ],
      [
        "FORBIDDEN",
        "insufficient_scope",
        "order_ship needs the scope write",
        "Your sign-in does not allow this.",
      ],
      [
        "CONFLICT",
        "changed",
        "Read it, and then try again.",
        "Nothing was done. Check the changes, then try again.",
      ],
      [
        "UNAVAILABLE",
        "ledger",
        "There is no room for another idempotency key",
        "Try again shortly.",
      ],
      ["FORBIDDEN", "guard", "Use order_discount first", "Use “Discount” first"],
    ];
    for (const [code, kind, message, shown] of cases) {
      refusal = new ChatKitError(code, message, { kind });
      expect(await answer()).toBe(shown);
    }
    refusal = undefined;
    await kit.call("order_ship", { id: "o1" });
    expect(await answer()).toBe("This can’t be done in the record’s current state.");
  });
});
