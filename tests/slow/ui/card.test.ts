// The default card and cards of one's own, under the official AppBridge.
import { createKit } from "@afford/chat-kit";
import { createExpensesKit } from "../../../examples/expenses/kit.ts";
import { scan, type Scans } from "../../../examples/scans/scan.ts";
import { createParcels } from "../../fixtures/parcels.ts";
import { createTrips, LISBON } from "../../fixtures/trips.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { httpClient, stdioClient } from "../../support/clients.ts";
import { gate } from "../../support/promises.ts";
import { CHROMIUM, eventually, showCard } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { walkToPaid } from "../support/card-walk.ts";
import { DENO, ESBUILD, needs, run } from "../support/programs.ts";

const T1 = { id: "t1" };
const without = (...keys: string[]) => (result: object) =>
  Object.fromEntries(Object.entries(result).filter(([key]) => !keys.includes(key)));

describe("cards", needs(CHROMIUM), () => {
  const { browser, opened, host, show } = withBrowser();

  describe("a record", () => {
    it("is formatted by its schema and the host's locale, and fits 320 px", async () => {
      const context = { locale: "de-DE", timeZone: "Asia/Tokyo" };
      const card = await show(createTrips().kit, "trip_get", T1, { context, width: 320 });
      await card.isNow("planned");
      const text = (await card.text()).replace(/\s+/g, " ");
      for (
        const part of [
          "Trip t1 Lisbon offsite",
          "First day 04.03.2027",
          "Meet at 04.03.2027, 18:30",
          "Cabin First class",
          "Insured Yes",
          "Guests 12.000",
          "Name Front desk",
          "To Km Porto 313,5 Faro 1.278",
          "To do Find the passport",
        ]
      ) {
        expect(text).toContain(part);
      }
      expect(await card.buttons()).toEqual(["Book", "Rename", "Call off"]);
      expect(await card.frame.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
      expect(await card.violations()).toEqual([]);
      expect(card.faults).toEqual([]);
    });

    it("keeps users' text as text, and opens only web links", async () => {
      const markup = '<img src=x onerror="document.title=1"></script><b>';
      const trips = createTrips([{
        ...LISBON,
        title: markup,
        description: markup,
        website: "javascript:alert(1)",
      }, LISBON]);
      const card = await show(trips.kit, "trip_list");
      await card.press(markup);
      await card.sees("javascript:alert(1)");
      expect(await card.frame.locator("main :is(img, b, a)").count()).toBe(0);
      await card.press("Back to Trips");
      await card.press("Lisbon offsite");
      await card.frame.getByRole("link").click();
      await eventually(() => card.heard.links.length);
      expect([card.heard.links, card.faults]).toEqual([[LISBON.website], []]);
    });

    it("runs an action once, however often its button is pressed", async () => {
      const { kit, hooks } = createTrips();
      const write = gate();
      hooks.beforeWrite = () => write.opened;
      const card = await show(kit, "trip_get", T1);
      await card.button("Book").dblclick();
      await card.page.keyboard.press("Enter");
      await card.button("Rename").click({ force: true });
      expect(await card.button("Book").isDisabled()).toBe(true);
      write.open();
      await card.isNow("booked");

      // The second click of a slow double click finds the button that agrees under the pointer.
      await card.press("Call off");
      await card.sees("Call off this trip?");
      await card.button("Call off").dispatchEvent("click", { detail: 2 });
      await card.press("Cancel");
      expect(card.heard.calls.map(({ name }) => name)).toEqual(["trip_book", "trip_cancel"]);
    });

    it("shows the refusal when it is stale, refreshes itself and keeps what was typed", async () => {
      const { kit } = createTrips();
      const card = await show(kit, "trip_get", T1, { context: { theme: "dark" } });
      await card.press("Rename");
      await card.field("Title").fill("Mine");
      await kit.call("trip_rename", { ...T1, title: "Theirs" });
      await card.press("Rename");
      await card.sees("Something changed meanwhile");
      expect(await card.frame.locator("h1").innerText()).toBe("Theirs");
      expect(await card.violations()).toEqual([]);
      await card.press("Rename");
      await card.frame.getByRole("heading", { name: "Mine" }).waitFor();

      await kit.call("trip_cancel", T1).catch(({ allowed_next_actions: [{ args }] }) =>
        kit.call("trip_cancel", args)
      );
      await card.press("Book");
      await card.isNow("cancelled");
      expect(await card.frame.getByRole("alert").innerText()).toContain(
        "This can’t be done in the record’s current state.",
      );
      expect(await card.buttons()).toEqual([]);
      await eventually(() => card.heard.context.at(-1).includes('"state":"cancelled"'));
    });

    it("lets the person answer a question that the model's call raised, by keyboard alone", async () => {
      const card = await show(createTrips().kit, "trip_cancel", T1);
      await card.isNow("planned");
      await card.page.getByLabel("Message").focus();
      const keys = async (...names: string[]) => {
        for (const name of names) await card.page.keyboard.press(name);
      };
      await card.button("Cancel").focus();
      await keys("Escape");
      await card.button("Book").focus();
      await keys("Tab", "Enter");
      expect(await card.focused()).toBe("input Title");
      await keys("Escape");
      expect(await card.focused()).toBe("button Rename");
      await keys("Enter", "A", "Enter");
      await card.frame.getByRole("heading", { name: "A", exact: true }).waitFor();
      await keys("Tab", "Enter");
      await card.sees("Call off this trip?");
      await keys("Enter", "Tab", "Enter");
      await card.isNow("cancelled");
      expect(await card.focused()).toBe("h1 A");
      expect(card.faults).toEqual([]);
    });

    it("polls until the work is over, and then tells the model", async () => {
      const scans: Scans = new Map([["s1", { state: "running", view: { file: "a.pdf", percent: 0 } }]]);
      const kit = createKit({ resources: [scan], ctx: scans, principal: () => "me" });
      const card = await show(kit, "scan_get", { id: "s1" });
      await card.page.getByLabel("Message").focus();
      scans.set("s1", { state: "done", view: { file: "a.pdf", percent: 100 } });
      await card.isNow("done");
      expect(await card.frame.getByRole("alert").innerText()).toBe("");
      expect(await card.frame.evaluate(() => document.hasFocus())).toBe(false);
      await eventually(() => card.heard.context.at(-1)?.includes('"state":"done"'));
    });

    it("shows attachments, and hands them to the host whole", async () => {
      const card = await show(createTrips().kit, "brochure", {}, { capabilities: { downloadFile: {} } });
      await card.sees("Olá <b>Lisboa</b>");
      await eventually(() =>
        card.frame.getByAltText("map.svg").evaluate((image: HTMLImageElement) => image.naturalWidth === 24)
      );
      await card.press("Download notes.txt");
      await card.press("Download all.pdf");
      await eventually(() => card.heard.files.length === 2);
      expect(card.heard.files.map(({ blob }) => [...atob(blob)].length)).toEqual([18, 3]);
      expect(card.heard.files[1]).toEqual({
        uri: "file:///all.pdf",
        mimeType: "application/pdf",
        blob: "AP8B",
      });
      expect(await card.violations()).toEqual([]);
    });
  });

  describe("the question of a model's call", () => {
    const chatApps = {
      "the whole result": {},
      "only text": { alter: without("structuredContent", "_meta") },
    };
    const writes = [
      { action: "send", args: { id: "p1" }, question: "Send p1?", outcome: "Sent" },
      {
        action: "send_many",
        args: { ids: ["p1", "p3"] },
        question: "Send 1 of them?",
        outcome: "1 done, 1 refused",
      },
    ];
    for (const [passed, quirks] of Object.entries(chatApps)) {
      for (const tools of ["flat", "grouped"]) {
        for (const { action, args, question, outcome } of writes) {
          it(`is answered through kit_confirm: ${action}, ${tools} tools, ${passed}`, async () => {
            const kit = createParcels({ confirms: true });
            const stateOfP1 = async () => (await kit.call("parcel_get", { id: "p1" })).state;
            const [tool, sent] = tools === "flat"
              ? [`parcel_${action}`, args]
              : ["parcel", { action, ...args }];
            const card = await show(kit, tool, sent, quirks, { tools });
            const dialog = card.frame.getByRole("alertdialog");
            await dialog.getByText(question, { exact: true }).waitFor();
            expect(await stateOfP1()).toBe("packed");

            await card.fits();
            await dialog.getByRole("button", { name: "Send" }).click();
            await card.frame.getByText(outcome).first().waitFor();
            expect(await stateOfP1()).toBe("sent");
            const confirmed = card.heard.calls.filter((call) =>
              (call.arguments.confirm_token ?? "ask") !== "ask"
            );
            expect(confirmed).toMatchObject([{
              name: "kit_confirm",
              arguments: { ...sent, kit_tool: tool },
            }]);
            const toldToModel = JSON.stringify([card.result.content, card.heard.context]);
            expect(toldToModel).not.toContain(confirmed[0].arguments.confirm_token);
            expect(card.faults).toEqual([]);
          });
        }
      }
    }
  });

  describe("a form", () => {
    it("takes every kind of field, shows errors at them, and makes one record after a lost answer", async () => {
      const { kit, executed } = createTrips([]);
      let loses = true;
      const alter = (result: { structuredContent?: { id?: string } }) =>
        result.structuredContent?.id && loses ? (loses = false, { content: [], isError: true }) : result;
      const card = await show(kit, "trip_list", {}, { alter, width: 320 });
      const { faultAt } = card;
      await card.sees("Nothing here yet");
      await card.press("Plan a trip");
      await card.press("Plan a trip");
      expect([await faultAt("Title"), await card.focused(), card.heard.calls]).toEqual([
        "This is required.",
        "input Title",
        [],
      ]);

      await card.field("Title").fill("Taken");
      await card.field("First day").fill("2027-05-01");
      await card.field("Meet at").fill("2027-05-01T08:15");
      await card.field("Dinner").check();
      for (let count = 0; count < 2; count++) await card.press("Add to Legs");
      await card.press("Remove Leg 1");
      await card.field("To").fill("Oslo");
      await card.field("Km").fill("1.2");
      await card.press("Plan a trip");
      await card.sees("That title is taken");
      expect(await faultAt("Km")).toContain("multiple of 0.5");
      expect(await card.frame.getByRole("alert").innerText()).toBe("");
      expect(await card.violations()).toEqual([]);
      expect(await card.frame.evaluate(() => document.documentElement.scrollWidth)).toBe(320);

      await card.field("Title").fill("Oslo");
      await card.field("Km").fill("1.5");
      await card.press("Plan a trip");
      await card.sees("It may have gone through");
      await card.press("Plan a trip");
      await card.sees("This was already done");
      expect(executed).toEqual([{
        title: "Oslo",
        starts: "2027-05-01",
        meet_at: new Date("2027-05-01T08:15:00Z"),
        cabin: "economy",
        insured: false,
        guests: null,
        meals: ["dinner"],
        legs: [{ to: "Oslo", km: 1.5 }],
      }]);
    });
  });

  describe("under a host that", () => {
    it("serves grouped tools, it calls only those, and the tool that confirms", async () => {
      const url = await host(createExpensesKit(), { tools: "grouped" });
      const calls = await walkToPaid(browser(), url, "modern", {}, "expense", { action: "list" });
      expect(new Set(calls.map(({ name }) => name))).toEqual(new Set(["expense", "kit_confirm"]));
    });

    it("strips structuredContent and reads no resources, it works from the text and _meta", async () => {
      await walkToPaid(browser(), await host(createExpensesKit()), "legacy", {
        alter: without("structuredContent"),
        toolsOnly: true,
      });
    });

    it("gives it no schemas at all, it learns each form from the kit's refusal", async () => {
      const client = await httpClient("legacy", await host(createExpensesKit()), {
        token: "manager",
        cards: true,
      });
      const card = await showCard(browser(), client, "expense_list", {}, {
        alter: without("_meta"),
        toolsOnly: true,
      });
      await card.sees("Amount");
      await card.press("New expense");
      await card.field("Title").fill("Lunch");
      await card.field("Cents").fill("900");
      await card.field("Category").selectOption("meal");
      await card.press("New expense");
      await card.press("Submit");
      await card.isNow("submitted");
    });

    it("sends no result after a reload, it reads the record and never repeats the write", async () => {
      const card = await show(createTrips().kit, "trip_book", T1, { forgetful: true });
      await card.isNow("booked");
      expect(card.heard.calls).toEqual([{ name: "trip_get", arguments: T1 }]);
    });

    it("sends the first result again after a reload, it resumes from the state that the host kept", async () => {
      const { kit } = createTrips();
      const capabilities = { viewState: { maxBytes: 1000 } };
      const first = await show(kit, "trip_get", T1, { capabilities, context: { viewState: null } });
      await first.press("Book");
      await eventually(() => first.heard.states.length);
      const second = await show(kit, "trip_get", T1, {
        capabilities,
        replay: first.result,
        context: { viewState: first.heard.states[0] },
      });
      await second.isNow("booked");
    });

    it("turns dark and has colours of its own, it follows, and its frame fits it", async () => {
      const card = await show(createTrips().kit, "trip_get", T1);
      const colours = () =>
        card.frame.evaluate(() =>
          `${getComputedStyle(document.body).color} on ${getComputedStyle(document.body).backgroundColor}`
        );
      await card.isNow("planned");
      await card.bridge.sendHostContextChange({ theme: "dark" });
      await eventually(async () => await colours() === "rgb(240, 241, 244) on rgb(27, 28, 32)");
      await card.bridge.sendHostContextChange(
        { styles: { variables: { "--color-background-primary": "#123" } } } as never,
      );
      await eventually(async () => await colours() === "rgb(240, 241, 244) on rgb(17, 34, 51)");
      for (const name of ["Rename", "Rename", "Cancel"]) await card.press(name);
      await card.fits();
      expect(await card.bridge.teardownResource({})).toEqual({});
    });
  });

  describe("a card of one's own", () => {
    it("is built and served as its example says", needs(DENO), async () => {
      const folder = "examples/custom-card";
      await run(DENO, [
        "bundle",
        "--platform",
        "browser",
        "--minify",
        "-o",
        `${folder}/dist/card.js`,
        `${folder}/card.ts`,
      ]);
      const client = await stdioClient("legacy", `${folder}/stdio.ts`, { cards: true });
      opened.push(client);
      const card = await showCard(browser(), client, "scan_create", { file: "a.pdf" }, {
        context: { theme: "dark" },
      });
      await card.press("Explain");
      await eventually(() => card.heard.messages.length);
      expect(card.heard.messages).toEqual(["Explain the result of scan s1."]);
      expect(await card.frame.evaluate(() => getComputedStyle(document.body).color)).toBe(
        "rgb(255, 255, 255)",
      );
      expect(card.faults).toEqual([]);
    });

    it("works in React, and a page as tall as its frame does not grow for ever", needs(ESBUILD), async () => {
      const { stdout } = await run(ESBUILD, ["--bundle", "--minify", "tests/slow/support/card-react.js"]);
      const html =
        `<!doctype html><body style="min-height: 100vh; padding: 10px"><main></main><script>${stdout}</script>`;
      const card = await show(createTrips().kit, "trip_get", T1, { html });
      await card.press("Book");
      await card.sees("booked");
      await card.frame.evaluate(async () => {
        for (let count = 0; count < 30; count++) await new Promise(requestAnimationFrame);
      });
      expect(card.heard.heights.length).toBeLessThan(8);
      expect(card.faults).toEqual([]);
    });
  });
});
