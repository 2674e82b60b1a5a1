// A person attaches files on the default card.
import { Buffer } from "node:buffer";
import { createKit, defineCapability } from "@afford/chat-kit";
import { toAgentTools } from "@afford/chat-kit/agent";
import { z } from "zod";
import { createExpensesKit } from "../../../examples/expenses/kit.ts";
import { described, uploads } from "../../fixtures/uploads.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { CHROMIUM } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { needs } from "../support/programs.ts";

const NOTE = { name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("café") };
const SEEN = "a.txt text/plain café";
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

async function pick(card, label: string, file = NOTE) {
  await card.field(label).first().setInputFiles(file);
  await card.sees(file.name);
}

const drop = (field, sizes: number[]) =>
  field.evaluate((input, sizes) => {
    const dataTransfer = new DataTransfer();
    for (const size of sizes) dataTransfer.items.add(new File(["x".repeat(size)], "b.csv"));
    input.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, sizes);

describe("a file on the default card", needs(CHROMIUM), () => {
  const { visit, show } = withBrowser();

  it("is picked or dropped, and is kept after a refusal", async () => {
    const { kit, world } = uploads();
    const card = await visit(kit, "#/claim/1");
    await card.press("Attach");
    await card.press("Attach");
    await card.sees("This is required.");
    await pick(card, "Receipt");
    for (
      const [sizes, message] of [[[1, 1], "Choose one file"], [[26 * 2 ** 20], "larger than 25 MiB"], [
        [11],
        "b.csv",
      ]]
    ) {
      await drop(card.field("Table"), sizes);
      await card.sees(message);
    }
    await card.press("Attach");
    await card.sees("Expected a file of 10 bytes at most");
    await card.press("Remove Table");
    await card.press("Attach");
    await card.sees(SEEN);
    expect(world.done).toMatchObject([{ receipt: SEEN }]);
    expect(world.done[0].table).toBe(undefined);
  });

  it("is sent again with the confirmation in a chat, whether the person or the model gave it", async () => {
    const [first, second] = [uploads(), uploads()];
    const own = await show(first.kit, "claim_get", { id: "1" });
    await own.press("Sign");
    await pick(own, "Contract");
    await own.press("Sign");
    const models = await show(second.kit, "claim_sign", {
      id: "2",
      contract: { name: "a.txt", text: "café" },
    });
    for (const card of [own, models]) {
      await card.sees("Sign a.txt?");
      await card.fits();
      await card.frame.getByRole("alertdialog").getByRole("button", { name: "Sign" }).click();
      await card.sees(SEEN);
    }
    expect([...first.world.done, ...second.world.done]).toMatchObject([{ contract: SEEN }, {
      contract: SEEN,
    }]);
  });

  it("is confirmed in a chat app that passes on only the text of a result", async () => {
    const { kit, world } = uploads();
    const card = await show(kit, "claim_get", { id: "1" }, {
      alter: ({ structuredContent: _, ...result }) => result,
    });
    await card.press("Sign");
    await pick(card, "Contract");
    await card.press("Sign");
    await card.frame.getByRole("alertdialog").getByRole("button", { name: "Sign" }).click();
    await card.sees(SEEN);
    expect(world.done).toMatchObject([{ contract: SEEN }]);
  });

  it("is the person's own on an approval page, whatever the link holds", async () => {
    const { kit, world } = uploads();
    const proposal = ["claim_sign", "a".repeat(32), { id: "1", contract: { name: "forged.txt", text: "x" } }];
    const page = await visit(kit, `#approve=${Buffer.from(JSON.stringify(proposal)).toString("base64url")}`);
    await page.sees("This is required.");
    await pick(page, "Contract");
    await page.press("Review");
    await page.sees("Sign a.txt?");
    await page.press("Approve");
    await page.sees(SEEN);
    expect(world.done).toMatchObject([{ contract: SEEN }]);
  });

  it("is asked for on an approval page, if the link has had to leave it out", async () => {
    const execute = async (input) => ({ data: await described(input) });
    const input = z.object({ proof: z.file().optional() });
    const refund = defineCapability({
      name: "refund",
      title: "Refund",
      input,
      view: z.unknown(),
      confirm: "Refund it?",
      execute,
    });
    const kit = createKit({ capabilities: [refund], principal: () => "ada" });
    const [tool] = toAgentTools(kit, { approvalUrl: "https://example.com/" });
    const refusal = await tool.execute({ proof: { name: "a.txt", text: "x" } }, {});
    const page = await visit(kit, /#approve=[\w-]+/.exec(JSON.stringify(refusal))![0]);
    await page.sees("Attach them here: Proof");
    await page.sees("Review this before you approve it.");
    await pick(page, "Proof");
    await page.press("Review");
    await page.press("Approve");
    await page.sees(SEEN);
  });

  it("can be attached to an expense, seen and downloaded", async () => {
    const card = await visit(createExpensesKit(), "#/expense/e6", { page: { token: "engineer" } });
    await card.press("Attach receipt");
    await pick(card, "Receipt", {
      name: "taxi.png",
      mimeType: "image/png",
      buffer: Buffer.from(PNG, "base64"),
    });
    expect(await card.violations()).toEqual([]);
    await card.press("Attach receipt");
    await card.press("Show receipt");
    expect(await card.page.locator("img").evaluate((image) => image.decode().then(() => image.naturalWidth)))
      .toBe(1);
    const [download] = await Promise.all([
      card.page.waitForEvent("download"),
      card.page.getByText(/Download/).click(),
    ]);
    const bytes = Buffer.concat(await (await download.createReadStream()).toArray());
    expect([download.suggestedFilename(), bytes.toString("base64")]).toEqual(["taxi.png", PNG]);
  });
});
