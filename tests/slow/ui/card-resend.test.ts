import { cardPage } from "@afford/chat-kit/card";
import { createKitApp } from "@afford/chat-kit/express";
import { describe, expect, it } from "../../support/bdd.ts";
import { count, invoices } from "../../fixtures/invoices.ts";
import { INFO, serve } from "../../support/servers.ts";
import { CHROMIUM, launchBrowser, newPage } from "../support/card-host.ts";
import { needs } from "../support/programs.ts";

describe("the card's web page", needs(CHROMIUM), () => {
  it("makes a write once, and shows it, when the socket resets and Chromium sends it again", async (test) => {
    const { kit, world } = invoices({ principal: () => ({}) as never });
    const app = createKitApp(kit, INFO);
    let posts = 0;
    const server = await serve((request, response) => {
      if (!request.url!.startsWith("/api/")) return response.end(cardPage({ baseUrl: "/api/kit" }));
      if (request.url!.endsWith("/invoice_pay") && ++posts === 1) {
        response.end = () => (request.socket.resetAndDestroy(), response);
      }
      app(request, response);
    });
    const browser = await launchBrowser();
    test.after(() => browser.close().then(server.close));

    const { page } = await newPage(browser);
    await page.goto(server.url);
    await page.getByRole("button", { name: /i2/ }).click();
    await page.getByRole("button", { name: "Pay", exact: true }).click();
    await page.locator("header").getByText("Paid").waitFor();
    expect([posts, count(world, "execute")]).toEqual([2, 1]);
    expect(await page.getByRole("alert").innerText()).toBe(
      "This was already done, so it was not repeated",
    );
  });
});
