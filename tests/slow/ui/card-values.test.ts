// The default card's forms never guess what an amount, a number or a time means.
import { createAccounts } from "../../fixtures/accounts.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { CHROMIUM } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { needs } from "../support/programs.ts";

describe("a value in the default card's form", needs(CHROMIUM), () => {
  const { visit } = withBrowser();

  async function open(title: string, { address = "#/account/a1", locale = "en-US" } = {}) {
    const bank = createAccounts();
    const card = await visit(bank.kit, address, { locale });
    await card.press(title);
    const input = (label: string) => card.page.getByLabel(new RegExp(`^${label}`));
    const send = () => card.page.locator("#form [type=submit]").click();
    return {
      ...bank,
      ...card,
      input,
      send,
      /** The error and the hint of a field. */
      notesOf: (label: string) => input(label).locator("..").locator("p, small").allInnerTexts(),
      async save() {
        await send();
        await card.page.locator("#form").waitFor({ state: "detached" });
        return bank.inputs.at(-1);
      },
    };
  }

  it("is refused with both readings if it is an amount that has two", async () => {
    const form = await open("Pay");
    const amount = form.page.locator("#form input");
    await amount.fill("1.000");
    await form.send();
    await form.sees("This can be read in two ways. Enter 1 or 1000.");
    // Dollars have no third decimal place, and this is how the person's locale writes a thousand.
    await amount.fill("1,000");
    expect([await form.save(), form.inputs.length]).toEqual([{ cents: 1000_00 }, 1]);
  });

  it("is refused with both readings if it is a number that has two, and each reading can be entered", async () => {
    const form = await open("Set up", { locale: "de-DE" });
    await form.input("Rate").fill("50.937");
    await form.send();
    await form.sees("Enter 50,9370 or 50937.");
    await form.input("Rate").fill("50,9370");
    expect(await form.save()).toEqual({ rate: 50.937 });
  });

  it("keeps the amount that was shown when the person changes its currency and a conflict is merged", async () => {
    const form = await open("Edit");
    await form.input("Currency").selectOption("JPY");
    await form.kit.call("account_edit", { id: "a1", ...form.stored(), name: "Theirs" });
    await form.send();
    await form.sees("Something changed meanwhile");
    expect(await form.save()).toEqual({ name: "Theirs", balance_cents: 100, currency: "JPY" });
  });

  it("is marked if it is an amount whose currency the other person changed", async () => {
    const form = await open("Edit");
    await form.input("Balance").fill("150");
    await form.kit.call("account_edit", { id: "a1", ...form.stored(), currency: "EUR" });
    await form.send();
    await form.sees("Something changed meanwhile");
    expect(await form.notesOf("Balance")).toContain("The currency has changed. Check this amount.");
    expect(await form.save()).toMatchObject({ balance_cents: 150_00, currency: "EUR" });
  });

  it("is asked for and shown in the smallest unit if it is an amount with no known currency", async () => {
    const form = await open("New account", { address: "#/account" });
    await form.input("Name").fill("Spare");
    expect(await form.notesOf("Balance")).toContain("In the currency’s smallest unit, such as cents");
    await form.input("Balance").fill("12.00");
    await form.send();
    expect(await form.notesOf("Balance")).toContain("Enter a whole number.");
    await form.input("Balance").fill("1250");
    await form.input("Currency").selectOption("EUR");
    expect(await form.notesOf("Balance")).toContain("The currency has changed. Check this amount.");
    await form.input("Currency").selectOption("");
    expect(await form.save()).toEqual({ name: "Spare", balance_cents: 1250 });
    await form.sees("1,250 (smallest unit)");
  });

  it("has a label that names no unit if it is an amount", async () => {
    const form = await open("Pay");
    expect(await form.page.locator("#form label").allInnerTexts()).toEqual(["Amount"]);
    expect(await form.page.locator("dt").allInnerTexts()).toEqual(["Balance", "Currency"]);
  });

  it("is sent with the precision that its schema asks for if it is a time", async () => {
    const form = await open("Set up");
    for (const label of ["Seconds", "Minutes", "Micros", "Millis", "Local"]) {
      await form.input(label).fill("2027-03-05T09:00");
    }
    for (const label of ["Opens", "Closes", "Lap"]) await form.input(label).fill("17:45");
    const types = ["Minutes", "Local", "Opens", "Closes", "Lap"].map((label) =>
      form.input(label).getAttribute("type")
    );
    expect(await Promise.all(types)).toEqual(["datetime-local", "datetime-local", "time", "time", "text"]);
    expect(await form.save()).toEqual({
      seconds: "2027-03-05T09:00:00Z",
      minutes: "2027-03-05T09:00Z",
      micros: "2027-03-05T09:00:00.000000Z",
      millis: "2027-03-05T09:00:00.000Z",
      local: "2027-03-05T09:00:00",
      opens: "17:45:00",
      closes: "17:45:00",
      lap: "17:45",
    });
  });

  it("may be a number or a word if its schema accepts both", async () => {
    const form = await open("Set up");
    await form.input("Seats").fill("Unlimited");
    await form.input("Limit").fill("none");
    expect(await form.save()).toEqual({ seats: "unlimited", limit: "none" });
    await form.press("Set up");
    expect(await form.notesOf("Seats")).toContain("A number, or: unlimited");
    await form.input("Seats").fill("1,200");
    await form.input("Limit").fill("12.50");
    expect(await form.save()).toEqual({ seats: 1200, limit: 1250 });
  });
});
