// The default card stays up to date, and tells the truth about what went wrong.
import { createCustomers } from "../../fixtures/customers.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { gate } from "../../support/promises.ts";
import { CHROMIUM, eventually } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { needs } from "../support/programs.ts";

const C1 = { id: "c1" };
const close = (kit) =>
  kit.call("customer_close", C1).catch(({ allowed_next_actions: [{ args }] }) =>
    kit.call("customer_close", args)
  );

describe("a live card", needs(CHROMIUM), () => {
  const { show, visit } = withBrowser();

  it("follows its record only while it is in view", async () => {
    const { kit } = createCustomers();
    let waiting = 0;
    const counted = {
      ...kit,
      call: (name, ...rest) =>
        name === "customer_wait"
          ? (waiting++, kit.call(name, ...rest).finally(() => waiting--))
          : kit.call(name, ...rest),
    };
    const card = await show(counted, "customer_get", C1);
    const moveFrame = (top: string) =>
      card.page.locator("iframe").evaluate(({ style }, top) => style.marginTop = top, top);
    await eventually(() => waiting === 1);
    await moveFrame("5000px");
    await eventually(() => card.heard.cancelled.length === 1);
    await kit.call("customer_edit", { ...C1, name: "Unseen" });
    await eventually(() => waiting === 0);
    expect([await card.frame.locator("h1").innerText(), card.heard.calls.length]).toEqual(["Ada Ltd", 1]);
    await moveFrame("0");
    await card.frame.getByRole("heading", { name: "Unseen" }).waitFor();
    await close(kit);
    await card.isNow("closed");
  });

  it("reads a list again while it stays in view", async () => {
    const { kit } = createCustomers();
    const card = await visit(kit, "#/order");
    await card.page.clock.install();
    await card.press("Customers");
    await card.button("Ada Ltd").waitFor();
    await close(kit);
    await eventually(async () => {
      await card.page.clock.runFor(5000);
      return await card.page.getByRole("row", { name: /Ada Ltd.*closed/ }).count();
    });
  });

  it("stops reading a list that the chat app will not let it read", async () => {
    const refuses = () => ({ code: -32603, message: "The user denied this tool call" });
    const result = gate();
    const card = await show(createCustomers().kit, "customer_list", {}, {
      refuses,
      resultAfter: result.opened,
    });
    await card.page.clock.install();
    result.open();
    await card.button("Ada Ltd").waitFor();
    await card.page.clock.runFor(5000);
    await eventually(() => card.heard.calls.length === 1);
    // The card gets its messages in order, so it has the refusal once it has changed its theme.
    card.bridge.setHostContext({ theme: "dark" });
    await card.frame.locator("[data-theme=dark]").waitFor();
    await card.page.clock.runFor(20_000);
    await card.press("Ada Ltd");
    const names = () => card.heard.calls.map(({ name }) => name);
    await eventually(() => names().includes("customer_get"));
    // The open record then makes calls of its own.
    expect(names().slice(0, 2)).toEqual(["customer_list", "customer_get"]);
  });

  it("shows that its waits are failing, and that its record is gone", async () => {
    const { kit } = createCustomers();
    const card = await visit(kit, "#/customer/c1");
    await eventually(() => card.network.waits.size === 1);
    card.network.fault = (_, response) => response.writeHead(502).end();
    await close(kit);
    await card.sees("This may be out of date");
    expect(await card.text()).not.toMatch(/gone through|Remote kit/);
    card.network.fault = () => false;
    await kit.call("customer_erase", C1);
    await card.sees("This record is gone");
    expect(await card.page.locator("footer button").count()).toBe(0);
    expect(await card.violations()).toEqual([]);
  });

  it("puts a failed read's notice in view, however long the list, and blames no write", async () => {
    const card = await visit(createCustomers().kit, "#/order", { height: 500 });
    await card.button("No. 1003").waitFor();
    card.network.fault = (request) => request.socket.destroy();
    await card.press("No. 1003");
    const notice = card.page.getByRole("alert");
    await notice.getByText("There was no response.").waitFor();
    const { y, height } = (await notice.boundingBox())!;
    expect(y >= 0 && y + height <= 501).toBe(true);
    expect(await notice.innerText()).not.toMatch(/gone through|Remote kit/);
    await card.field("State").selectOption("shipped");
    await eventually(async () => await card.field("State").inputValue() === "");
  });

  it("says that a write may have gone through only if the chat app did not refuse it", async () => {
    let error = { code: -32603, message: "The user denied this tool call" };
    const refuses = (name: string) => name === "order_ship" && error;
    const card = await show(createCustomers().kit, "order_get", { id: "o1" }, { refuses });
    await card.press("Ship");
    await card.sees("The chat app blocked this action.");
    expect(await card.text()).not.toContain("gone through");
    error = { code: -32001, message: "Request timed out" };
    await card.press("Ship");
    await card.sees("It may have gone through");
  });

  it("shows a slow tool as running", async () => {
    const result = gate();
    const card = await show(createCustomers().kit, "remind", {}, { resultAfter: result.opened });
    await card.sees("Running…");
    expect(await card.text()).not.toContain("No result yet");
    result.open();
    await card.sees("Sent");
    expect(await card.text()).not.toContain("Running");
  });

  it("lets no second tap agree to a question, and drops a question that no longer applies", async () => {
    const { kit } = createCustomers();
    const card = await visit(kit, "#/customer/c1");
    await card.button("Close").waitFor();
    await card.page.clock.install();
    await card.page.clock.pauseAt(Date.now() + 5000);
    await card.button("Close").dispatchEvent("click", { detail: 1 });
    await card.sees("Close it?");
    await card.page.clock.runFor(500);
    await card.button("Close").dispatchEvent("click", { detail: 1 });
    expect(await card.page.locator("body").getAttribute("class")).not.toBe("busy");
    await card.page.clock.resume();

    await kit.call("customer_edit", { ...C1, name: "Changed" });
    await card.sees("Something changed meanwhile");
    expect(await card.text()).not.toContain("Close it?");
    await card.isNow("active");
  });
});
