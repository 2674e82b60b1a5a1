// The expenses example's own programs, worked by clicks alone.
import { Buffer } from "node:buffer";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient, stdioClient, YES } from "../../support/clients.ts";
import { startServer } from "../../support/processes.ts";
import { CHROMIUM, eventually, hands, launchBrowser, newPage, showCard } from "../support/card-host.ts";
import { walkToPaid } from "../support/card-walk.ts";
import { needs } from "../support/programs.ts";

describe("the expenses example in a browser", needs(CHROMIUM), () => {
  let browser: Browser;
  let owner: Awaited<ReturnType<typeof startServer>>, edge: typeof owner;
  beforeAll(async () => {
    const launching = launchBrowser();
    owner = await startServer("examples/expenses/server.ts");
    edge = await startServer("examples/expenses/edge.ts", { OWNER_URL: `${owner.url}/api/kit` });
    browser = await launching;
  });
  afterAll(() => Promise.all([browser?.close(), owner?.stop(), edge?.stop()]));

  it("takes an expense from creation to paid", () => walkToPaid(browser, `${owner.url}/mcp`, "legacy"));

  it("takes an expense from creation to paid through an edge", () =>
    walkToPaid(browser, `${edge.url}/mcp`, "modern"));

  it("asks once where the client can ask, and takes no for an answer", async (t) => {
    const asked: string[] = [];
    const client = await stdioClient("modern", "examples/expenses/stdio.ts", {
      cards: true,
      elicit: ({ message }) => asked.push(message) === 1 ? { action: "decline" } : YES,
    });
    t.after(() => client.close());
    const card = await showCard(browser, client, "expense_get", { id: "e4" });
    await card.press("Pay");
    await card.sees("It was not confirmed.");
    expect(await card.text()).not.toContain("Do not try again");
    await card.press("Pay");
    await card.isNow("paid");
    expect(asked).toEqual(["Send $420.00 to engineer?", "Send $420.00 to engineer?"]);
    // The refusal has a link, and so offers to read the record.
    expect(card.heard.calls.map(({ name }) => name).filter((name) => name !== "expense_wait"))
      .toEqual(["expense_pay", "expense_get", "expense_pay"]);
  });

  it("loads the next page, opens a record, and goes back to the pages as they now stand", async () => {
    const fresh = await httpClient("legacy", `${owner.url}/mcp`, { token: "manager", cards: true });
    const card = await showCard(browser, fresh, "expense_list");
    await card.press("Next page");
    await card.button("Drawing tablet").waitFor();
    expect(await card.buttons()).not.toContain("Next page");
    expect(await card.violations()).toEqual([]);

    await card.press("Train to the workshop");
    await card.press("Reject");
    await card.field("Reason").fill("No receipt");
    await card.press("Reject");
    await card.sees("Reject this expense?");
    expect(await card.violations()).toEqual([]);
    await card.press("Cancel");
    expect(await card.field("Reason").inputValue()).toBe("No receipt");
    await card.press("Reject");
    await card.frame.getByRole("alertdialog").getByRole("button", { name: "Reject" }).click();
    await card.isNow("rejected");

    await card.press("Back to Expenses");
    expect(await card.frame.getByRole("row", { name: "Train to the workshop" }).innerText()).toContain(
      "Rejected",
    );
    expect(await card.buttons()).toEqual(expect.arrayContaining(["Taxi from the airport", "Drawing tablet"]));
    await eventually(() => card.heard.context.at(-1).includes('"items"'));
    expect(card.heard.context.at(-1)).toContain('{"action":"Reject","id":"e5","state":"rejected"}');
  });

  it("is a web page too, with a way to switch between the users", async () => {
    const { page, faults } = await newPage(browser, { width: 280 });
    const { press, field, isNow, sees, violations } = hands(page);
    await page.goto(owner.url);
    await page.getByRole("link", { name: "designer" }).click();
    await press("New expense");
    await field("Title").fill("Easel");
    await field("Amount").fill("2,000");
    await field("Category").selectOption("equipment");
    await press("New expense");
    await press("Submit");
    await sees("more than is left of your monthly allowance");
    await isNow("draft");
    expect(await violations()).toEqual([]);

    await page.getByRole("link", { name: "manager" }).click();
    await press("Next page");
    await press("Conference hotel");
    await press("Pay");
    await sees("Send $420.00 to engineer?");
    await press("Pay");
    await isNow("paid");
    await press("Export");
    const [file] = await Promise.all([page.waitForEvent("download"), press("Download expenses.csv")]);
    expect(file.suggestedFilename()).toBe("expenses.csv");
    expect(String(Buffer.concat(await (await file.createReadStream()).toArray()))).toContain('"e4","paid"');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
    expect(faults).toEqual([]);
  });
});
