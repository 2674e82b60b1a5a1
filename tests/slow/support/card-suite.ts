import type { Kit } from "@afford/chat-kit";
import { defaultCard } from "@afford/chat-kit/card";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll } from "../../support/bdd.ts";
import { httpClient } from "../../support/clients.ts";
import { serveKit } from "../../support/servers.ts";
import { type HostQuirks, launchBrowser, showCard, showPage } from "./card-host.ts";

/** One browser for the suite that calls this. What a test opens is closed after it. */
export function withBrowser() {
  let browser: Browser;
  const opened: { close(): Promise<unknown> }[] = [];
  beforeAll(async () => void (browser = await launchBrowser()));
  afterEach(() => Promise.all([...browser.contexts(), ...opened.splice(0)].map((one) => one.close())));
  afterAll(() => browser?.close());

  async function host(kit: Kit, options = {}) {
    const server = await serveKit(kit, { card: defaultCard(), ...options });
    opened.push(server);
    return server.mcp;
  }
  return {
    browser: () => browser,
    opened,
    host,
    /** The card of a call, in a chat. */
    show: async (kit: Kit, tool: string, args = {}, quirks: HostQuirks = {}, options = {}) =>
      showCard(
        browser,
        await httpClient("legacy", await host(kit, options), { cards: true }),
        tool,
        args,
        quirks,
      ),
    /** The kit's web page. */
    visit: (kit: Kit, address = "", options = {}) => showPage(browser, kit, address, options),
  };
}
