// The reference page in Chromium. The CDN's files come from the same version of the npm package.
import { readFileSync } from "node:fs";
import { createKit, initKit } from "@afford/chat-kit";
import { kitRouter } from "@afford/chat-kit/express";
import express from "express";
import type { Browser, Page } from "playwright-core";
import { z } from "zod";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { INFO, serve } from "../../support/servers.ts";
import { launchBrowser } from "../support/card-host.ts";

const swaggerFile = (name: string) => readFileSync(inRepo(`tests/slow/node_modules/swagger-ui-dist/${name}`));
const CDN = `https://cdn.jsdelivr.net/npm/swagger-ui-dist@${
  JSON.parse(String(swaggerFile("package.json"))).version
}/`;

const markup = (where: string) => `${where} <img src="/image"> <b>bold</b> [link](/link) ![](/image)`;

const greet = initKit<null, string>().defineCapability({
  name: "greet",
  title: markup("title"),
  description: markup("description"),
  input: z.object({ word: z.string().describe(markup("field")) }),
  view: z.string(),
  execute: ({ word }, { principal }) => ({ data: `${word}, ${principal}` }),
});
const kit = createKit({ capabilities: [greet], ctx: null, principal: (auth) => auth?.token });

describe("the reference page", () => {
  let browser: Browser;
  let page: Page;
  /** Every other request than the CDN's, and whatever the policy or a hash refused. */
  let seen: string[];
  let addedByCdn: string;
  let server: Awaited<ReturnType<typeof serve>>;

  beforeAll(async () => {
    const options = { ...INFO, name: markup("name"), docs: true };
    const byCookie = (request: Request) => ({ token: request.headers.get("cookie")?.replace("user=", "") });
    const app = express()
      .get("/framing", (_, response) => response.send('<iframe src="/mount/api/kit/docs"></iframe>'))
      .use("/mount", kitRouter(kit, options))
      .use(kitRouter(kit, { ...options, auth: byCookie }));
    // As a proxy does, this strips a prefix that the app never hears of.
    server = await serve((request, response) => {
      request.url = request.url!.replace(/^\/proxy/, "");
      app(request, response);
    });
    browser = await launchBrowser();
    await startPage();
  });
  afterAll(() => Promise.all([browser.close(), server.close()]));

  /** The tests share one page, since a new one is slow to start. */
  async function startPage() {
    page = await browser.newPage();
    page.on(
      "console",
      (message) => /Security.Policy|integrity/.test(message.text()) && seen.push(message.text()),
    );
    await page.route("**/*", (route) => {
      const url = route.request().url();
      if (url.startsWith(CDN)) {
        const body = Buffer.concat([swaggerFile(url.slice(CDN.length)), Buffer.from(addedByCdn)]);
        const contentType = url.endsWith(".css") ? "text/css" : "text/javascript";
        return route.fulfill({ body, contentType, headers: { "access-control-allow-origin": "*" } });
      }
      seen.push(url.replace(server.url, ""));
      return url.startsWith(`${server.url}/`) ? route.continue() : route.abort();
    });
  }

  function open(path: string, added = "") {
    [seen, addedByCdn] = [[], added];
    return page.goto(server.url + path);
  }

  async function tryItOut() {
    await page.locator("#operations-greet-greet .opblock-summary-control").click();
    await page.locator("button", { hasText: "Try it out" }).click();
    await page.locator("textarea").fill('{"word":"Hello"}');
    await page.locator("button", { hasText: "Execute" }).click();
    return JSON.parse((await page.locator(".live-responses-table .highlight-code pre").textContent())!).data;
  }

  it("takes a token under a mount path, makes a call, and keeps the server's words as text", async () => {
    await open("/mount/api/kit/docs?url=/other.json&configUrl=/other.json");
    await page.getByText("enter a valid token").waitFor();
    await page.getByLabel("Bearer token").fill("ada");
    await page.keyboard.press("Enter");
    expect(await tryItOut()).toBe("Hello, ada");

    await page.locator("button", { hasText: "Cancel" }).click();
    await page.locator("button", { hasText: "Schema" }).first().click();
    await page.locator("button", { hasText: "Expand all" }).first().click();
    for (const where of ["name", "title", "description", "field"]) {
      await page.getByText(markup(where)).first().waitFor();
    }
    expect(await page.title()).toBe(markup("name"));
    expect(await page.locator('img, a[href="/link"], b:text-is("bold"), .errors-wrapper').count()).toBe(0);
    expect(seen.slice(1)).toEqual(
      ["openapi.json", "openapi.json", "greet"].map((end) => `/mount/api/kit/${end}`),
    );
    expect(await page.evaluate("localStorage.length + sessionStorage.length + document.cookie")).toBe("0");
  });

  it("works with a cookie, behind a proxy's prefix and with a trailing slash", async () => {
    await page.context().addCookies([{ name: "user", value: "bo", url: server.url }]);
    await open("/proxy/api/kit/docs/");
    expect(await tryItOut()).toBe("Hello, bo");
    expect(seen).toEqual(["docs/", "openapi.json", "greet"].map((end) => `/proxy/api/kit/${end}`));
  });

  it("uses no file that the CDN has changed, and says so", async () => {
    await open("/api/kit/docs", "\n/* changed */");
    await page.getByText("Swagger UI did not load").waitFor();
    expect(await page.evaluate("document.querySelector('link[rel=stylesheet]').sheet?.cssRules.length ?? 0"))
      .toBe(0);
  });

  it("is not drawn in a frame", async () => {
    await open("/framing");
    expect(page.frames()[1].url()).toMatch(/^chrome-error:/);
  });
});
