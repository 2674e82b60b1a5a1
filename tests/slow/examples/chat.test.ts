// The chat example's own server and page, worked as a person would.
import { json } from "node:stream/consumers";
import type { Browser, Request } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { startServer } from "../../support/processes.ts";
import { post, serve } from "../../support/servers.ts";
import { CHROMIUM, eventually, hands, launchBrowser, newPage } from "../support/card-host.ts";
import { DENO, needs, run } from "../support/programs.ts";

/** Stands in for Anthropic's Messages API. It calls a tool for "expense_pay e4", and otherwise writes words. */
async function standInForClaude() {
  const requests = [];
  const server = await serve(async (request, response) => {
    const body = await json(request);
    requests.push({ key: request.headers["x-api-key"], ...body });
    const [, name, id] = /^(expense_\w+) (e\d)$/.exec(body.messages.at(-1).content.at(-1).text) ?? [];
    const [content_block, delta] = id
      ? [
        { type: "tool_use", id: `toolu_${requests.length}`, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ id }) },
      ]
      : [{ type: "text", text: "" }, { type: "text_delta", text: `<b>Reply ${requests.length}</b>` }];
    const usage = { input_tokens: 1, output_tokens: 1 };
    const events = [
      { type: "message_start", message: { id: "msg_1", model: body.model, role: "assistant", usage } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: id ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
    response.setHeader("content-type", "text/event-stream");
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  });
  return { ...server, requests };
}

describe("the chat example", needs(CHROMIUM), () => {
  let browser: Browser;
  const cleanUps: (() => Promise<unknown>)[] = [];
  beforeAll(async () =>
    void ([browser] = await Promise.all([launchBrowser(), run(DENO, ["task", "chat:page"])]))
  );
  afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));
  afterAll(() => browser?.close());

  async function openChat(env = {}) {
    const server = await startServer("examples/chat/server.ts", { ANTHROPIC_API_KEY: "", ...env });
    const { page, faults } = await newPage(browser, { width: 760, height: 900 });
    cleanUps.push(() => page.close(), server.stop);
    await page.goto(server.url);
    const chat = hands(page);
    const idle = () => page.locator("[role=log][aria-busy=false]").waitFor({ state: "attached" });
    return {
      ...chat,
      page,
      faults,
      url: server.url,
      async say(text: string) {
        await idle();
        await chat.field("Message").fill(text);
        await page.keyboard.press("Enter");
      },
      /** The first card of a tool. */
      async card(tool: string) {
        const sandbox = page.getByLabel(`Card of ${tool}`).first().contentFrame();
        await idle();
        return hands(await (await sandbox.locator("iframe").elementHandle())!.contentFrame());
      },
      async stateOf(id: string) {
        return (await (await post(`${server.url}/api/kit/expense_get`, { id })).json()).state;
      },
    };
  }

  it("says that its model is a script, asks before it pays, and draws the card", async () => {
    const chat = await openChat();
    await chat.sees("The model is a script");
    await chat.press("Pay e4");
    await chat.sees("I will pay e4.");
    const question = chat.page.getByRole("group", { name: "Approval" }).getByRole("paragraph");
    expect(await question.innerText()).toBe("Send $420.00 to engineer?");
    expect(await chat.violations()).toEqual([]);
    await chat.press("Deny");
    await chat.sees("Nothing was done.");

    await chat.say("pay e4");
    await question.nth(1).waitFor();
    await chat.say("never mind");
    await chat.sees("I only know");
    expect(await chat.button("Approve").last().isDisabled()).toBe(true);
    expect(await chat.stateOf("e4")).toBe("approved");

    await chat.say("Please PAY e4");
    await chat.page.getByRole("button", { name: "Approve", disabled: false }).click();
    await (await chat.card("expense_pay")).isNow("Paid");
    expect(await chat.stateOf("e4")).toBe("paid");

    await chat.say("approve e3");
    await (await chat.card("expense_approve")).sees("Nobody reviews their own expense");
    await chat.sees("That was refused.");
    expect(chat.faults).toEqual([]);
  });

  it("uses Claude when there is a key, and tells it what was done in a card, but no token", async () => {
    const claude = await standInForClaude();
    cleanUps.push(claude.close);
    const chat = await openChat({ ANTHROPIC_API_KEY: "test-key", ANTHROPIC_BASE_URL: claude.url });
    await chat.sees("The model is claude-");
    await chat.say("expense_get e7");
    await chat.sees("<b>Reply 2</b>");
    const card = await chat.card("expense_get");
    await card.button("Submit").press("Enter");
    await card.isNow("Submitted");
    expect(await chat.stateOf("e7")).toBe("submitted");

    const reach = (url) => fetch(url, { mode: "no-cors" }).then(() => "reached", () => "blocked");
    expect(await card.frame.evaluate(reach, `${chat.url}/api/about`)).toBe("blocked");
    expect(await chat.page.evaluate(reach, `${chat.url}/api/about`)).toBe("reached");

    await chat.say("expense_pay e4");
    await chat.button("Approve").press("Enter");
    await chat.sees("<b>Reply 4</b>");
    expect(await chat.stateOf("e4")).toBe("paid");
    const { key, messages } = claude.requests[2];
    expect(key).toBe("test-key");
    expect(messages.at(-1).content[0].text).toContain('"action":"Submit","id":"e7","state":"submitted"');
    expect(JSON.stringify(claude.requests)).not.toMatch(/confirm_token|approval code/);
  });

  it("says when the outcome of an approval is not known, and can send it again or move on", async () => {
    const claude = await standInForClaude();
    cleanUps.push(claude.close);
    const chat = await openChat({ ANTHROPIC_API_KEY: "test-key", ANTHROPIC_BASE_URL: claude.url });
    async function answerAndFail(button: string, { arrives }: { arrives: boolean }) {
      await chat.say("expense_pay e4");
      const answer = chat.page.getByRole("button", { name: button, disabled: false });
      await answer.waitFor();
      await chat.page.route("**/api/chat", async (route) => {
        if (arrives) await route.fetch();
        await route.abort();
      }, { times: 1 });
      await answer.press("Enter");
      await chat.sees("The reply failed");
    }
    const unknown = chat.page.getByText("It is not known whether this was done");

    await answerAndFail("Deny", { arrives: false });
    await chat.sees("You denied this.");
    await answerAndFail("Approve", { arrives: false });
    await chat.say("hello");
    await chat.sees("<b>Reply 3</b>");
    expect(JSON.stringify(claude.requests[2].messages)).toContain("not known whether this call was made");
    expect([await unknown.count(), await chat.button("Send it again").count()]).toEqual([1, 0]);
    expect(await chat.stateOf("e4")).toBe("approved");

    await answerAndFail("Approve", { arrives: true });
    expect([await unknown.count(), await chat.stateOf("e4")]).toEqual([2, "paid"]);
    await chat.button("Send it again").press("Enter");
    const card = await chat.card("expense_pay");
    await card.isNow("Paid");
    await chat.sees("<b>Reply 6</b>");
    expect(claude.requests[5].messages.at(-1).content[0].is_error).toBeUndefined();
    expect([await unknown.count(), chat.faults]).toEqual([1, []]);
  });

  it("keeps connections free, however many cards are in view or were scrolled past", async () => {
    const chat = await openChat();
    const waits = new Set<Request>();
    chat.page.on("request", (request) => request.postData()?.includes('"expense_wait"') && waits.add(request))
      .on("requestfinished", (request) => waits.delete(request))
      .on("requestfailed", (request) => waits.delete(request));
    await chat.page.setViewportSize({ width: 760, height: 5000 });
    const cards = chat.page.getByLabel("Card of expense_get");
    const card = (index: number) => cards.nth(index).contentFrame().locator("iframe").contentFrame();
    // A wait lasts 20 seconds, which is longer than any step here may take.
    for (let index = 0; index < 7; index++) {
      await chat.say("show e5");
      await card(index).locator("header .badge").waitFor();
    }
    expect(waits.size).toBe(3);
    const last = hands(
      await (await cards.nth(6).contentFrame().locator("iframe").elementHandle())!.contentFrame(),
    );
    await last.button("Reject").press("Enter");
    await last.field("Reason").fill("No receipt");
    await last.button("Reject").press("Enter");
    await last.frame.getByRole("alertdialog").getByRole("button", { name: "Reject" }).click();
    await last.isNow("Rejected");

    await chat.say("show e4");
    await card(7).locator("header .badge").waitFor();
    await chat.page.setViewportSize({ width: 760, height: 400 });
    await eventually(() => waits.size === 1 && [...waits][0].postData()!.includes('"e4"'));
    const { error } = await (await post(`${chat.url}/api/kit/expense_pay`, { id: "e4" })).json();
    await post(`${chat.url}/api/kit/expense_pay`, error.allowed_next_actions[0].args);
    await card(7).locator("header .badge", { hasText: "Paid" }).waitFor();
    expect(chat.faults).toEqual([]);
  });
});
