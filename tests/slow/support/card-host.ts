// An MCP Apps host: the official AppBridge, and a sandboxed frame in Chromium whose messages are relayed to it.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";
import type { Kit } from "@afford/chat-kit";
import { cardPage } from "@afford/chat-kit/card";
import { createKitApp } from "@afford/chat-kit/express";
import type { Client } from "@modelcontextprotocol/client";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import axe from "axe-core";
import { type Browser, chromium, type Frame, type Page } from "playwright-core";
import { INFO, serve } from "../../support/servers.ts";

const onPath = (name: string) =>
  process.env.PATH!.split(delimiter).map((folder) => join(folder, name)).find(existsSync);

// The headless shell is the same engine, and opens a page much faster, since it draws no window around it.
export const CHROMIUM = process.env.CHROMIUM ?? onPath("chromium-headless-shell") ?? onPath("chromium") ??
  "chromium";

export const launchBrowser = () =>
  chromium.launch({
    executablePath: CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      // In a process of its own, a sandboxed frame ignores the page's pixel density.
      "--disable-site-isolation-trials",
      "--font-render-hinting=none",
    ],
  });

// deno-lint-ignore no-explicit-any
type Json = any;

/** How a host differs from the plainest. */
export interface HostQuirks {
  context?: Json;
  capabilities?: Json;
  /** Changes each tool result on its way to the card. `first` is the one that the card is shown for. */
  alter?(result: Json, first: boolean): Json;
  /** It passes on tool calls and nothing else. */
  toolsOnly?: boolean;
  /** It sends the tool's input, and never its result. */
  forgetful?: boolean;
  /** It sends the tool's result only once this has resolved. */
  resultAfter?: Promise<unknown>;
  /** The JSON-RPC error with which it answers a call of the card's, if it does not pass that on. */
  refuses?(name: string): Json;
  /** The result that it sends, in place of making the call. */
  replay?: Json;
  html?: string;
  width?: number;
  height?: number;
  scale?: number;
}

// What the specification has a host allow where a card declares nothing.
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; media-src data:";

const HOST_PAGE = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}">
<style>
  body { margin: 0; padding: 20px; background: light-dark(#f3f3f5, #101113) }
  iframe { display: block; width: 100%; height: 150px; border: 0; border-radius: 14px;
    box-shadow: 0 0 0 1px light-dark(#00000017, #ffffff1f), 0 2px 6px #0000000d }
</style>
<input aria-label="Message" style="position: fixed; top: -99px"><iframe sandbox="allow-scripts"></iframe>
<script>onmessage = (event) => event.source === frames[0] && toHost(event.data)</script>`;

/** A page whose faults are collected, and whose waits give up soon. */
export async function newPage(
  browser: Browser,
  { width = 600, height = 1400, scale = 1, locale = "en-US" } = {},
) {
  const page = await browser.newPage({
    viewport: { width: width + 40, height },
    deviceScaleFactor: scale,
    locale,
    timezoneId: "UTC",
  });
  page.setDefaultTimeout(15_000);
  const faults: string[] = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  return { page, faults };
}

/** Calls a tool as a model would, and shows its card as a host would. Make the client with `cards: true`. */
export async function showCard(
  browser: Browser,
  client: Client,
  name: string,
  args: Json = {},
  quirks: HostQuirks = {},
) {
  const { alter = (result) => result } = quirks;
  const tool: Json = (await client.listTools()).tools.find((tool) => tool.name === name);
  const html = quirks.html ??
    (await client.readResource({ uri: tool._meta.ui.resourceUri })).contents[0].text;
  const result = quirks.replay ?? await client.callTool({ name, arguments: args });
  const { page, faults } = await newPage(browser, quirks);
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => faults.push(`A request for ${request.url()}`));

  const hostContext = { theme: "light", toolInfo: { tool }, ...quirks.context };
  const bridge = new AppBridge(client, { name: "host", version: "1" }, {
    serverTools: {},
    ...quirks.capabilities,
  }, { hostContext });
  const heard = {
    calls: [],
    cancelled: [],
    context: [],
    messages: [],
    links: [],
    files: [],
    heights: [],
    states: [],
  } as Record<string, Json[]>;
  const record = (list: string, pick: (params: Json) => unknown) => (params: Json) =>
    Promise.resolve((heard[list].push(pick(params)), {}));
  bridge.onupdatemodelcontext = record("context", ({ content }) => content[0].text);
  bridge.onmessage = record("messages", ({ content }) => content[0].text);
  bridge.onopenlink = record("links", ({ url }) => url);
  if (quirks.capabilities?.downloadFile) {
    bridge.ondownloadfile = record("files", ({ contents }) => contents[0].resource);
  }
  if (quirks.capabilities?.viewState) bridge.onsetviewstate = record("states", ({ state }) => state);
  bridge.onsizechange = ({ height }) => {
    heard.heights.push(height);
    page.evaluate((height) => document.querySelector("iframe")!.style.height = `${height}px`, height).catch(
      () => {},
    );
  };
  const initialized = new Promise<void>((resolve) => {
    bridge.oninitialized = async () => {
      await bridge.sendToolInput({ arguments: args });
      if (quirks.resultAfter) quirks.resultAfter.then(() => bridge.sendToolResult(result));
      else if (!quirks.forgetful) await bridge.sendToolResult(alter(result, true));
      resolve();
    };
  });

  const calls = new Set<unknown>();
  const transport: Json = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(),
    send(message: Json) {
      if (message.result && calls.has(message.id)) {
        message = { ...message, result: alter(message.result, false) };
      }
      return page.evaluate((message) => frames[0].postMessage(message, "*"), message).catch(() => {});
    },
  };
  await page.exposeFunction("toHost", (message: Json) => {
    if (message.method === "tools/call") calls.add(message.id), heard.calls.push(message.params);
    if (message.method === "notifications/cancelled") heard.cancelled.push(message.params);
    const error = message.method === "tools/call" && quirks.refuses?.(message.params.name);
    if (error) transport.send({ jsonrpc: "2.0", id: message.id, error });
    else transport.onmessage(message);
  });
  await bridge.connect(transport);
  if (quirks.toolsOnly) bridge.removeRequestHandler("resources/read");
  await page.setContent(HOST_PAGE);
  await page.evaluate(([html, theme]) => {
    document.documentElement.style.colorScheme = theme;
    document.querySelector("iframe")!.srcdoc = html;
  }, [html, hostContext.theme]);
  await initialized;
  const frame = page.frames()[1];
  const fits = () =>
    eventually(() =>
      frame.evaluate(() => Math.abs(innerHeight - document.documentElement.offsetHeight) <= 1)
    );
  return { page, bridge, heard, faults, result, fits, ...hands(frame, quirks.html ? undefined : fits) };
}

export type ShownCard = Awaited<ReturnType<typeof showCard>>;

/** What a person does and sees in a card. */
export function hands(frame: Frame | Page, settled?: () => Promise<void>) {
  const button = (name: string) => frame.getByRole("button", { name, exact: true });
  return {
    frame,
    button,
    async press(name: string) {
      // A click that is aimed while the frame is still growing can miss.
      await button(name).waitFor();
      await settled?.();
      await button(name).click();
    },
    field: (label: string) => frame.getByLabel(label, { exact: true }),
    sees: (text: string | RegExp) => frame.getByText(text).first().waitFor(),
    /** The error at a field. */
    faultAt: (label: string) =>
      frame.getByLabel(label, { exact: true }).evaluate(({ id }) =>
        document.getElementById(`${id}-fault`)!.textContent
      ),
    /** Waits until the record on show is in a state. */
    isNow: (state: string) => frame.locator("header .badge", { hasText: state }).waitFor(),
    text: () => frame.locator("main").innerText(),
    buttons: () => frame.getByRole("button").allInnerTexts(),
    focused: () =>
      frame.evaluate(() => {
        const element: Json = document.activeElement;
        return `${element.localName} ${(element.labels?.[0] ?? element).textContent}`;
      }),
    /** What axe-core finds wrong. */
    async violations(): Promise<string[]> {
      await frame.evaluate(axe.source);
      const { violations }: Json = await frame.evaluate(
        "axe.run(document, { preload: false, resultTypes: ['violations'] })",
      );
      return violations.flatMap(({ id, nodes }: Json) =>
        nodes.map((node: Json) => `${id}: ${node.html} ${node.failureSummary}`)
      );
    },
  };
}

/** Waits until something that no event announces is so. */
export async function eventually(holds: () => unknown): Promise<void> {
  for (
    const deadline = Date.now() + 15_000;
    !await holds();
    await new Promise((resolve) => setTimeout(resolve, 20))
  ) {
    if (Date.now() > deadline) throw new Error(`It never came true: ${holds}`);
  }
}

/** Serves a kit's web page, and opens it at an address. `network.fault` may answer a request in the server's place. */
export async function showPage(browser: Browser, kit: Kit, address = "", options: Json = {}) {
  const app = createKitApp(kit, INFO);
  const network = { fault: (_request: Json, _response: Json): unknown => false, waits: new Set<unknown>() };
  const server = await serve((request, response) => {
    if (!request.url!.startsWith("/api/")) {
      return response.end(cardPage({ baseUrl: "/api/kit", title: "Desk", ...options.page }));
    }
    if (request.url!.endsWith("_wait")) {
      network.waits.add(response.on("close", () => network.waits.delete(response)));
    }
    if (!network.fault(request, response)) app(request, response);
  });
  const { page, faults } = await newPage(browser, options);
  page.on("close", server.close);
  await page.goto(`${server.url}/${address}`);
  return { page, faults, network, ...hands(page) };
}
