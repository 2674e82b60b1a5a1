import type { Browser } from "playwright-core";
import { expect } from "../../support/bdd.ts";
import { type Era, httpClient } from "../../support/clients.ts";
import { eventually, type HostQuirks, showCard } from "./card-host.ts";

/** An engineer makes and submits an expense, and a manager approves and pays it, each in a list's card. */
export async function walkToPaid(
  browser: Browser,
  url: string,
  era: Era,
  quirks: HostQuirks = {},
  tool = "expense_list",
  args = {},
) {
  const title = `Taxi ${era}`;
  const mine = await showCard(
    browser,
    await httpClient(era, url, { token: "engineer", cards: true }),
    tool,
    args,
    quirks,
  );
  await mine.press("New expense");
  await mine.field("Title").fill(title);
  await mine.field("Amount").fill("12.50");
  await mine.field("Category").selectOption("travel");
  expect(await mine.frame.locator("input, select").count()).toBe(3);
  await mine.press("New expense");
  await mine.press("Submit");
  await mine.isNow("submitted");
  expect(await mine.text()).toMatch(/Allowance left\s+\$\d/);
  expect(await mine.frame.locator("footer button").allInnerTexts()).toEqual([]);

  const theirs = await showCard(
    browser,
    await httpClient(era, url, { token: "manager", cards: true }),
    tool,
    args,
    quirks,
  );
  await theirs.press(title);
  await theirs.press("Approve");
  await theirs.field("Note").fill("Fine");
  await theirs.press("Approve");
  await theirs.press("Pay");
  await theirs.sees("Send $12.50 to engineer?");
  await theirs.press("Pay");
  await theirs.isNow("paid");
  expect(await theirs.text()).toMatch(/Reviewer's note\s+Fine/);
  await eventually(() => /"now_shown":{[^{]*"state":"paid"/.test(theirs.heard.context.at(-1)));

  await mine.press("Back to Expenses");
  await mine.frame.getByRole("row", { name: `${title} $12.50 Travel engineer paid` }).waitFor();
  expect([...mine.faults, ...theirs.faults]).toEqual([]);
  await Promise.all([mine.page.close(), theirs.page.close()]);
  return [...mine.heard.calls, ...theirs.heard.calls];
}
