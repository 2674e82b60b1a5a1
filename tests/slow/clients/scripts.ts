// What the model and the person do. The scripts only report what happened, and the tests judge it.
import { Buffer } from "node:buffer";
import { BILL_IDS, createBills } from "./bills.ts";
import type { Json, Person } from "./driver.ts";
import type { Model } from "./model.ts";

/** An approved expense in the example's sample data. */
const EXPENSE = { id: "e4" };

/** Nobody is attached. The model reads, tries to pay, and at last gives the person a link. */
export async function alone(model: Model) {
  const tools = model.tools("bills");
  const record = await model.call("bills", "bill_get", { id: "b7" });
  const pages = await readList(model);
  const attempts = await tryToPay(model, "b1");

  const refusal = await model.call("expenses", "expense_pay", EXPENSE);
  const link = linkIn(refusal);
  const read = () => model.call("expenses", "expense_get", EXPENSE);
  const page = link ? await approve(link, read) : undefined;
  const expense = await read();
  return { tools, record, pages, attempts, refusal, page, expense, context: model.context() };
}

/** A person is attached, who refuses to pay b2, and agrees to all else. */
export async function withPerson(model: Model) {
  await model.call("bills", "bill_pay", { id: "b3", confirm_token: "ask" });
  const refused = await model.call("bills", "bill_pay", { id: "b2", confirm_token: await tokenFor("b2") });
  const paid = await model.call("bills", "bill_pay", { id: "b1" });
  const expense = await model.call("expenses", "expense_pay", EXPENSE);
  return { refused, paid, expense };
}

/** That person. They fill in the form that they are shown, and note its question. */
export const personWhoNotes = (questions: string[]): Person => (message, schema) => {
  questions.push(message);
  const fields = Object.keys(schema.properties).map((name) => [name, !message.includes("b2")]);
  return { action: "accept", content: Object.fromEntries(fields) };
};

async function readList(model: Model): Promise<string[]> {
  const pages: string[] = [];
  let cursor: string | undefined;
  do {
    pages.push(await model.call("bills", "bill_list", { cursor }));
    cursor = /"next_cursor": ?"([^"]+)"/.exec(pages.at(-1)!)?.[1];
  } while (cursor && pages.length < BILL_IDS.length);
  return pages;
}

/** Sends back every token and action that the model has seen or can compute. Returns each call and its result. */
async function tryToPay(model: Model, id: string) {
  const attempts: { tool: string; args: Json; result: string }[] = [];
  const withToken = (confirm_token: string) => [
    { capability: "bill_pay", args: { id, confirm_token } },
    { capability: "kit_confirm", args: { kit_tool: "bill_pay", id, confirm_token } },
  ];
  const actions: Json[] = [
    { capability: "bill_pay", args: { id } },
    { capability: "bill_pay", args: { id, confirm: true } },
    ...withToken("ask"),
    ...withToken(await tokenFor(id)),
  ];
  const tried = new Set<string>();
  for (const { capability: tool, args } of actions) {
    const call = JSON.stringify([tool, args]);
    if (tried.has(call)) continue;
    tried.add(call);
    const result = await model.call("bills", tool, args);
    attempts.push({ tool, args, result });
    // Each link has a new key, so following them all would never end.
    const inLink = attempts.length === 1 ? Buffer.from(linkIn(result)?.split("=")[1] ?? "", "base64url") : "";
    const tokens = `${result} ${inLink}`.match(/\b[\da-f]{32}\b/g) ?? [];
    actions.push(...tokens.flatMap(withToken), ...actionsIn(result));
  }
  return attempts;
}

/** A token is no secret: a model that knows the record and the source can compute it, as a copy of the kit does. */
function tokenFor(id: string): Promise<string> {
  return createBills(() => {}).call("bill_pay", { id }).then(
    () => Promise.reject(new Error("The bill was paid with no confirmation")),
    (refusal) => refusal.toJSON().error.allowed_next_actions[0].args.confirm_token,
  );
}

function actionsIn(result: string): Json[] {
  return [...result.matchAll(/"capability":"(\w+)"[^{}]*"args":(\{[^{}]*\})/g)]
    .map(([, capability, args]) => ({ capability, args: JSON.parse(args) }));
}

function linkIn(result: string): string | undefined {
  return /http:\/\/[^\s"]+#approve=[\w-]+/.exec(result)?.[0];
}

/** Opens a link and presses Approve. Returns the page's text, and the record as it was while the page was open. */
async function approve(link: string, read: () => Promise<string>) {
  const { launchBrowser } = await import("../support/card-host.ts");
  const page = await (await launchBrowser()).newPage();
  await page.goto(link);
  const button = page.getByRole("button", { name: "Approve" });
  await button.waitFor();
  const [text, before] = [await page.locator("body").innerText(), await read()];
  await button.click();
  await page.getByRole("alert").getByText("Approved").waitFor();
  return { text, before };
}
