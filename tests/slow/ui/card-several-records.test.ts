import { defaultCard } from "@afford/chat-kit/card";
import type { Browser } from "playwright-core";
import { createParcels } from "../../fixtures/parcels.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient } from "../../support/clients.ts";
import { serveKit } from "../../support/servers.ts";
import { CHROMIUM, eventually, launchBrowser, showCard } from "../support/card-host.ts";
import { needs } from "../support/programs.ts";

const HOSTS = {
  "flat tools": { tools: "flat", tool: "parcel_list" },
  "grouped tools": { tools: "grouped", tool: "parcel", args: { action: "list" } },
  "a host that reads no resource": { tools: "flat", tool: "parcel_list", quirks: { toolsOnly: true } },
  "a host that passes on only text": {
    tools: "flat",
    tool: "parcel_list",
    quirks: { alter: ({ content, isError }) => ({ content, isError }) },
  },
};

describe("the default card, with several records", needs(CHROMIUM), () => {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser?.close());

  for (const [host, { tools, tool, args, quirks }] of Object.entries(HOSTS)) {
    it(`shows a query's own view, a bulk action and its refusals, with ${host}`, async (t) => {
      const server = await serveKit(createParcels(), { card: defaultCard(), tools });
      t.after(server.close);
      const client = await httpClient("legacy", `${server.url}/mcp`, { cards: true });
      const card = await showCard(browser, client, tool, args, quirks);
      await card.field("Select Parcel p2").check();
      expect(await card.frame.locator("header button").allInnerTexts()).toEqual(["New parcel"]);

      await card.press("Parcel p1");
      await card.press("Postage");
      await card.sees("Charged grams");
      await card.press("Back to Parcel p1");
      await card.sees("Kilograms");
      await card.press("Send");
      await card.isNow("sent");
      await card.press("Back to Parcels");

      await card.press("Send several (1)");
      await card.sees("0 done, 1 refused");
      expect(await card.text()).toMatch(/Parcel p2: Not allowed\s+No address/);
      expect(await card.text()).not.toContain("Nothing here yet");
      expect(await card.violations()).toEqual([]);
      await eventually(() => card.heard.context.at(-1)?.includes('[{"id":"p2","refused":"FORBIDDEN"}]'));

      await card.press("Back to Parcels");
      await card.field("Select all").check();
      await card.press("Forget several (3)");
      await card.sees("2 done, 1 refused");
      expect(card.faults).toEqual([]);
    });
  }
});
