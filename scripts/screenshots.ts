// Takes docs/images/card.png, of the example under the official AppBridge, and workbench.png. Given a folder, it also
// saves every scene of the card there, light and dark.
// It needs Chromium, the font Inter, Node 24 and the dependencies in tests/slow:
//
//   npm run build && node scripts/screenshots.ts [folder]
import process from "node:process";
import { defaultCard } from "@afford/chat-kit/card";
import { createExpensesKit } from "../examples/expenses/kit.ts";
import { launchBrowser, showCard, type ShownCard } from "../tests/slow/support/card-host.ts";
import { openWorkbench, startWorkbench } from "../tests/slow/support/workbench.ts";
import { httpClient } from "../tests/support/clients.ts";
import { inRepo } from "../tests/support/processes.ts";
import { serveKit } from "../tests/support/servers.ts";

const [, , folder] = process.argv;
const browser = await launchBrowser();

async function picture({ page, fits }: ShownCard, name: string): Promise<string> {
  await page.mouse.move(0, 0);
  await fits();
  const png = await page.locator("body").screenshot({ path: folder && `${folder}/${name}.png` });
  await page.close();
  return `data:image/png;base64,${png.toString("base64")}`;
}

const pictures: Record<string, string> = {};
for (const theme of ["light", "dark"]) {
  const kit = createExpensesKit();
  const server = await serveKit(kit, { card: defaultCard() });
  const client = await httpClient("modern", server.mcp, { token: "manager" });

  const scene = async (name: string, tool: string, args: object, play: (card: ShownCard) => unknown) => {
    const card = await showCard(browser, client, tool, args, { context: { theme }, scale: 1.5 });
    await play(card);
    pictures[`${name}-${theme}`] = await picture(card, `${name}-${theme}`);
  };

  await scene("list", "expense_list", {}, (card) => card.sees("Keyboard"));
  await scene("record", "expense_get", { id: "e5" }, (card) => card.isNow("submitted"));
  await scene("form", "expense_list", {}, async ({ press, field }) => {
    await press("New expense");
    await field("Title").fill("Lunch with the auditors");
    await field("Category").selectOption("meal");
    await press("New expense");
  });
  await scene("confirm", "expense_get", { id: "e4" }, async ({ press, sees, button }) => {
    await press("Pay");
    await sees("Send $420.00");
    await button("Pay").click({ trial: true }); // waits until it takes taps
  });
  await scene("conflict", "expense_get", { id: "e7" }, async ({ press, field, sees }) => {
    await press("Edit");
    await field("Title").fill("Taxi to the airport");
    await kit.call("expense_edit", { id: "e7", title: "Taxi home" }, { token: "manager" });
    await sees("Taxi home");
    await press("Save");
    await sees("Something changed meanwhile");
  });
  await client.close();
  await server.close();
}

// The README's picture: a list by day, beside two steps of a record by night.
const page = await browser.newPage({ viewport: { width: 1920, height: 100 } });
const column = (background: string, ...names: string[]) =>
  `<div style="display:grid;align-content:center;padding:12px 0;background:${background}">${
    names.map((name, index) => `<img src="${pictures[name]}" style="margin-top:${index && -30}px">`).join("")
  }</div>`;
await page.setContent(
  `<!doctype html><body style="display:flex;margin:0">${column("#f3f3f5", "list-light")}${
    column("#101113", "record-dark", "confirm-dark")
  }`,
);
await page.locator("body").screenshot({ path: inRepo("docs/images/card.png") });

const workbench = await startWorkbench("examples/expenses/dev.ts");
try {
  const bench = await openWorkbench(browser, workbench.url, { width: 1360, height: 900 });
  await bench.press("expense_pay");
  await bench.field("ID").selectOption({ label: "Conference hotel" });
  await bench.send("Send 50 times");
  await bench.press("expense_get");
  await bench.field("ID").selectOption({ label: "Train to the workshop" });
  await bench.send();
  await bench.page.getByRole("button", { name: "approve, from submitted" }).click();
  await (await bench.card()).button("Approve").click({ trial: true });
  await bench.page.mouse.move(0, 0);
  await bench.page.screenshot({ path: inRepo("docs/images/workbench.png"), animations: "disabled" });
} finally {
  await workbench.close();
}
await browser.close();
