// `chat-kit dev`, as a program, with its page in Chromium.
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient } from "../../support/clients.ts";
import { inRepo } from "../../support/processes.ts";
import { serve } from "../../support/servers.ts";
import { CHROMIUM, eventually, launchBrowser } from "../support/card-host.ts";
import { BUN, DENO, needs, NODE20, run } from "../support/programs.ts";
import { ON_NODE, openWorkbench, startWorkbench } from "../support/workbench.ts";

const PARCELS = JSON.stringify(new URL("../../fixtures/workbench-kit.ts", import.meta.url));
const BIN = ON_NODE[1];

describe("the workbench", needs(CHROMIUM), () => {
  const opened: { close(): Promise<unknown> }[] = [];
  const folders: string[] = [];
  let browser: Browser;
  let sharedPage: Awaited<ReturnType<typeof openWorkbench>>;
  let shared: Awaited<ReturnType<typeof startWorkbench>>;
  let client: Awaited<ReturnType<typeof httpClient>>;

  /** An author's project, whose kit depends on a second file. */
  function project(moreExports = "") {
    const folder = mkdtempSync(join(tmpdir(), "workbench-"));
    folders.push(folder);
    // As many editors do, it saves by renaming.
    function save(name: string, text: string) {
      writeFileSync(join(folder, "saving"), text);
      renameSync(join(folder, "saving"), join(folder, name));
    }
    const sendFrom = (state: string) => save("rules.ts", `export const sendFrom = "${state}";`);
    save("package.json", '{ "type": "module" }');
    sendFrom("packed");
    save(
      "kit.ts",
      `import { createParcels } from ${PARCELS};
      import { sendFrom } from "./rules.ts";
      export { callers } from ${PARCELS};
      export const kit = createParcels(sendFrom);
      ${moreExports}`,
    );
    return { module: join(folder, "kit.ts"), save, sendFrom };
  }

  async function start(module: string, command = ON_NODE) {
    const server = await startWorkbench(basename(module), { command, cwd: dirname(module) });
    opened.push(server);
    const bench = await openWorkbench(browser, server.url);
    opened.push(bench.page);
    return { server, bench };
  }

  /** Makes a parcel with the form, on the page that most tests share. */
  async function withParcel(label: string, replaces?: string) {
    const bench = sharedPage;
    await Promise.all([bench.page.waitForResponse(/choose$/), bench.field("Caller").selectOption("Ada")]);
    await bench.press("Form");
    await bench.press("parcel_create");
    await bench.field("Label").fill(label);
    if (replaces) await bench.field("Replaces").selectOption(replaces);
    expect(await bench.send()).toBe("ok");
    const { id } = JSON.parse(await bench.textOf("Envelope"));
    const isNow = (state: string) => bench.region("Lifecycle").getByText(`${id} is ${state}`).waitFor();
    return { ...bench, id, isNow };
  }

  const call = (name: string, args = {}) => client.callTool({ name, arguments: args });

  beforeAll(async () => {
    await Promise.all([
      launchBrowser().then((launched) => browser = launched),
      startWorkbench(project().module).then((started) => shared = started),
    ]);
    sharedPage = await openWorkbench(browser, shared.url);
    client = await httpClient("modern", `${shared.url}/mcp`, { token: "token-of-ada" });
  });
  afterEach(() => Promise.all(opened.splice(0).map((one) => one.close())));
  afterAll(async () => {
    await Promise.all([client?.close(), browser?.close(), shared?.close()]);
    for (const folder of folders) rmSync(folder, { recursive: true });
  });

  it("saves the file that a card downloads", async () => {
    const { module, save } = project();
    const files = JSON.stringify(new URL("../../fixtures/files.ts", import.meta.url));
    save(
      "kit.ts",
      `import { createFiles } from ${files};
      export const callers = { Ada: { token: "ada" } };
      export const { kit } = createFiles([{ data: "é,😀", mimeType: "text/csv", name: "a b.csv" }]);`,
    );
    const { bench } = await start(module);
    await bench.press("files");
    expect(await bench.send()).toBe("ok");
    const button = (await bench.card()).button("Download a b.csv");
    const [saved] = await Promise.all([bench.page.waitForEvent("download"), button.press("Enter")]);
    expect(saved.suggestedFilename()).toBe("a b.csv");
    expect(readFileSync(await saved.path(), "utf8")).toBe("é,😀");
  });

  describe("with an account open", () => {
    let server: typeof shared, bench: typeof sharedPage, reload: () => void;
    beforeAll(async () => {
      const { module, save } = project();
      const accounts = JSON.stringify(new URL("../../fixtures/accounts.ts", import.meta.url));
      reload = () =>
        save(
          "kit.ts",
          `import { createAccounts } from ${accounts};
          export { callers } from ${accounts};
          export const { kit } = createAccounts();`,
        );
      reload();
      server = await startWorkbench(module);
      bench = await openWorkbench(browser, server.url);
    });
    afterAll(() => Promise.all([bench?.page.close(), server?.close()]));

    async function openAccount() {
      await bench.press("account_get");
      await bench.field("ID").selectOption("a1");
      await bench.send();
      return await bench.card();
    }
    async function renameOnCard(card, name: string) {
      await card.button("Edit").press("Enter");
      await card.field("Name").fill(name);
      await card.field("Name").press("Enter");
      await card.frame.getByRole("heading", { name }).waitFor();
    }
    const cardShows = (name: string) =>
      bench.page.frameLocator("iframe").getByRole("heading", { name }).waitFor();

    it("does not let a prefilled form undo what the card has changed since", async () => {
      const card = await openAccount();
      await bench.press("account_edit");
      await renameOnCard(card, "From the card");
      await bench.press("Call");
      await bench.sees("Conflict: the record has changed");
      await bench.press("account_edit");
      for (const currency of ["EUR", "USD"]) {
        await bench.field("Currency").selectOption(currency);
        expect(await bench.send()).toBe("ok");
      }
      await cardShows("From the card");
    });

    it("shows the record as it is now after a change of caller, and after a reload", async () => {
      await renameOnCard(await openAccount(), "Renamed");
      await bench.field("Caller").selectOption("Sam");
      await bench.region("Result").getByText(/^Sam ·/).waitFor();
      expect(await bench.textOf("Envelope")).toContain("Renamed");
      reload();
      await cardShows("Main");
    });

    it("makes one call for a double click, however fast the answer", async () => {
      await bench.press("account_create");
      await bench.field("Name").fill("Once");
      await bench.page.getByLabel(/^Balance/).fill("5");
      await bench.field("Currency").selectOption("EUR");
      await bench.send();
      for (const name of ["Call", "Send 50 times"]) {
        await bench.page.getByRole("button", { name, exact: true }).dispatchEvent("click", { detail: 2 });
      }
      await bench.press("account_list");
      await bench.send();
      expect((await bench.textOf("Envelope")).match(/"Once"/g)).toHaveLength(1);
    });
  });

  it("draws each state of a kit whose declarations it can't read, such as a remote one", async () => {
    const { module, save } = project();
    save(
      "kit.ts",
      `import { createParcels } from ${PARCELS};
      const { list, listFor, get, call, describe } = createParcels();
      export const kit = { list, listFor, get, call, describe };`,
    );
    const { bench } = await start(module);
    const states = bench.region("Lifecycle").locator(".node");
    await states.first().waitFor();
    expect(await states.allInnerTexts()).toEqual(["packed", "sent", "recalling", "recalled"]);
  });

  it("marks the open record's state, and the transitions that each caller may and may not run", async () => {
    const lost = (await call("parcel_create", { label: "Lost lamp" })).structuredContent.id;
    const bench = await withParcel("Lamp", lost);
    const diagram = bench.region("Lifecycle");
    const transition = (name: string) => diagram.getByRole("button", { name, exact: true });
    // The card reads the other parcel for its name, which must not open that one.
    await (await bench.card()).sees("Lost lamp");
    expect(await diagram.getByRole("status").innerText()).toBe(`${bench.id} is packed`);
    expect(await diagram.locator(".node").allInnerTexts()).toEqual([
      "packed",
      "sent",
      "recalling",
      "recalled",
    ]);
    expect(await diagram.locator("[aria-current=true]").innerText()).toBe("packed");
    expect(await transition("finish, from recalling to recalled, run by the server").isDisabled()).toBe(true);
    await transition("send, from packed to sent, allowed").waitFor();

    await bench.field("Caller").selectOption("Sam");
    await transition("send, from packed to sent, blocked").click();
    await transition("recall, from packed to recalling, allowed").waitFor();
    expect(await diagram.getByRole("listitem").allInnerTexts()).toEqual(["send Only Ada sends parcels"]);
    expect(await bench.send()).toBe("FORBIDDEN");
    expect(await bench.violations()).toEqual([]);

    await bench.field("Caller").selectOption("Someone else…");
    expect(await bench.send()).toBe("UNAUTHENTICATED");
    await bench.field("Token").fill("token-of-ada");
    await bench.field("Token").blur();
    expect(await bench.send()).toBe("CONFIRMATION_REQUIRED");
    const card = await bench.card();
    await card.sees("Send Lamp?");
    await card.frame.getByRole("alertdialog").getByRole("button", { name: "Send" }).click();
    await bench.region("Calls").getByRole("button", { name: /parcel_send ok .*from the card/ }).waitFor();
    await bench.isNow("sent");
    expect(bench.faults).toEqual([]);
  });

  it("shows a working card in a sandbox, in each theme and width", async () => {
    const bench = await withParcel("Vase");
    const card = await bench.card();
    await card.isNow("packed");
    expect(await card.frame.evaluate(() => origin)).toBe("null");
    const looks = () =>
      card.frame.evaluate(() => `${getComputedStyle(document.documentElement).colorScheme} ${innerWidth}`);
    expect(await looks()).toMatch(/^light [5-7]\d\d$/);
    await bench.press("Dark");
    await bench.press("Phone");
    await eventually(async () => await looks() === "dark 360");

    await card.button("Recall").press("Enter");
    await bench.region("Calls").getByRole("button", { name: /parcel_recall ok Ada · from the card/ })
      .waitFor();
    expect(await bench.textOf("What the card told the model")).toContain(bench.id);
    expect(bench.faults).toEqual([]);
  });

  it("shows exactly what an MCP client gets, with its size, and lint's findings", async () => {
    const bench = await withParcel("Books");
    await bench.press("parcel_get");
    await bench.send();
    const { content: [{ text }], structuredContent } = await call("parcel_get", { id: bench.id });
    expect(await bench.textOf("What the model reads")).toBe(text);
    expect(JSON.parse(await bench.textOf("Envelope"))).toEqual({
      ...structuredContent,
      at: expect.any(String),
    });
    await bench.sees(`${text.length} characters, about ${Math.ceil(text.length / 4)} tokens`);

    const { tools } = await client.listTools();
    const sizes = await bench.region("Tool list").innerText();
    expect(sizes).toContain(`${tools.length} tools`);
    expect(sizes).toContain(`${JSON.stringify({ tools }).length.toLocaleString("en-US")} characters`);
    expect(await bench.region("Lint").getByRole("listitem").allInnerTexts())
      .toEqual([expect.stringMatching(/^parcel_weigh: .*\smissing-description$/)]);

    await bench.press("JSON");
    await bench.field("Arguments as JSON").fill("{");
    await bench.press("Call");
    await bench.sees("The arguments are not valid JSON");
    await bench.field("Arguments as JSON").fill("{}");
    expect(await bench.send()).toBe("INVALID_INPUT");
  });

  it("shows the error that the caller is never shown, and keeps users' text as text", async () => {
    const markup = '</pre><img src="data:," onerror="throw 1"><b>bold';
    const bench = await withParcel(markup);
    await (await bench.card()).sees(markup);
    await bench.press("parcel_weigh");
    expect(await bench.send()).toBe("INTERNAL");
    const [message, firstFrame] = (await bench.textOf("Error that the caller is never shown")).split("\n");
    expect(message).toBe(`Error: The scales broke under ${markup}`);
    expect(firstFrame).toContain("workbench-kit.ts");
    expect(await bench.textOf("What the model reads") + await bench.textOf("Envelope")).not.toContain(
      "scales",
    );
    expect(JSON.stringify(await call("parcel_weigh", { id: bench.id }))).not.toContain("scales");

    await bench.press("parcel_send");
    await bench.send("Send 50 times");
    await bench.sees(`“Send ${markup}?”`);
    expect(await bench.page.locator("img, b").count()).toBe(0);
    expect(bench.faults).toEqual([]);
  });

  it("sends a write 50 times at once, and counts the outcomes", async () => {
    const bench = await withParcel("Twin");
    async function race() {
      await bench.send("Send 50 times");
      const rows = await bench.region("Result").locator("tbody tr").allInnerTexts();
      return rows.map((row) => row.split(/\s+/, 2).join(" "));
    }
    expect(await race()).toEqual(["done 50", "replayed 0"]);
    await bench.field("With one idempotency key").check();
    expect(await race()).toEqual(["done 1", "replayed 49"]);
    let twins = 0;
    for (let cursor = undefined; cursor !== null;) {
      const { items, next_cursor } = (await call("parcel_list", { cursor })).structuredContent;
      twins += items.filter(({ data }) => data.label === "Twin").length;
      cursor = next_cursor;
    }
    expect(twins).toBe(52);

    await bench.field("With one idempotency key").uncheck();
    await bench.press("parcel_send");
    expect(await race()).toEqual(["done 1", "replayed 0", "ILLEGAL_TRANSITION 49"]);
    await bench.isNow("sent");
  });

  it("serves MCP as the chosen caller, at the address that it prints, and lists those calls", async () => {
    const [, url] = /claude mcp add --transport http chat-kit-dev (\S+)/.exec(shared.output())!;
    const bench = await withParcel("Rug");
    const unsigned = await httpClient("legacy", url);
    opened.push(unsigned);
    const send = async () =>
      (await unsigned.callTool({ name: "parcel_send", arguments: { id: bench.id } })).structuredContent.error
        .code;
    expect(await send()).toBe("CONFIRMATION_REQUIRED");
    await Promise.all([bench.page.waitForResponse(/choose$/), bench.field("Caller").selectOption("Sam")]);
    expect(await send()).toBe("FORBIDDEN");
    await bench.region("Calls").getByRole("button", { name: /parcel_send FORBIDDEN Sam · over MCP/ }).press(
      "Enter",
    );
    await bench.region("Result").getByText("Sam · over MCP").waitFor();
    await (await bench.card()).sees("Only Ada sends parcels");
    expect(await bench.region("Connect").innerText()).toContain(url);
  });

  it("lets the author confirm on the card for a client that can't ask them", async () => {
    const bench = await withParcel("Mat");
    const asked = bench.region("Calls").getByRole("button", {
      name: /parcel_send CONFIRMATION_REQUIRED Ada · over MCP/,
    });
    const earlier = await asked.count();
    expect((await call("parcel_send", { id: bench.id })).structuredContent.error.kind).toBe("no_person");
    await asked.nth(earlier).waitFor();
    await asked.first().press("Enter");
    await bench.region("Result").getByText("Ada · over MCP").waitFor();
    const card = await bench.card();
    await card.sees("Send Mat?");
    await card.frame.getByRole("alertdialog").getByRole("button", { name: "Send" }).click();
    await card.isNow("sent");
  });

  it("runs the worker, and shows what a timer throws", async () => {
    const { id } = (await call("parcel_create", { label: "Clock" })).structuredContent;
    await call("parcel_recall", { id });
    await eventually(async () => (await call("parcel_get", { id })).structuredContent.state === "recalled");

    const bench = await withParcel("Stuck");
    await call("parcel_recall", { id: bench.id });
    await bench.region("Calls").getByRole("button", { name: "in the background" }).first().press("Enter");
    expect(await bench.textOf("Error that the caller is never shown")).toContain("The depot is closed");
  });

  it("refuses another Host, and any other page", async () => {
    async function statusOf(path: string, headers = {}) {
      const body = JSON.stringify({ caller: { label: "Ada" }, capability: "parcel_list" });
      const sent = request(shared.url + path, {
        method: "POST",
        headers: { "content-type": "application/json", ...headers },
      }).end(body);
      const [response] = await once(sent, "response");
      response.destroy();
      return response.statusCode;
    }
    expect(await statusOf("/call", { origin: shared.url })).toBe(200);
    for (const path of ["/call", "/mcp", "/events"]) {
      expect(await statusOf(path, { host: "other.example" })).toBe(403);
      expect(await statusOf(path, { "sec-fetch-site": "cross-site" })).toBe(403);
      for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"]) {
        expect(await statusOf(path, { origin })).toBe(403);
      }
    }
  });

  it("listens on loopback only", { skip: !existsSync("/proc/net/tcp") }, () => {
    const port = Number(new URL(shared.url).port).toString(16).toUpperCase().padStart(4, "0");
    const listening = new RegExp(`(\\w+):${port} 0+:0000 0A`, "g");
    expect([...readFileSync("/proc/net/tcp", "utf8").matchAll(listening)].map(([, address]) => address))
      .toEqual(["0100007F"]);
  });

  const RUNTIMES = {
    Node: ON_NODE,
    Deno: [DENO, "run", "-q", "-A", inRepo("src/commands/bin.ts")],
    Bun: [BUN, BIN],
  };
  for (const [name, command] of Object.entries(RUNTIMES)) {
    it(
      `shows a mistake, recovers on a save and leaves no process, on ${name}`,
      needs(command[0]),
      async () => {
        const { module, sendFrom } = project();
        const { server, bench } = await start(module, command);
        await bench.press("parcel_create");
        await bench.field("Label").fill("Half typed");

        sendFrom("pakced");
        const mistake = await bench.textOf("Load error");
        expect(mistake).toContain('Cannot define "parcel_send": state "pakced" is not one of packed, sent');
        expect(mistake).toMatch(/kit\.ts:\d/);
        expect(mistake).not.toContain("core/declare");

        sendFrom("recalled");
        await bench.page.getByRole("button", { name: "send, from recalled to sent" }).waitFor();
        expect(await bench.send()).toBe("ok");
        await (await bench.card()).sees("Half typed");
        expect(bench.faults).toEqual([]);
        expect(await server.close("SIGINT")).toBe(0);
      },
    );

    it(`leaves no server when the command is killed, on ${name}`, needs(command[0]), async () => {
      const server = await startWorkbench(project().module, { command });
      // This waits for the server, which a killed command can't stop.
      await server.close("SIGKILL");
    });
  }

  it("says that a module has no kit or a syntax error, and then uses its own card", async () => {
    const { module, save } = project(
      `export const card = { uri: "ui://parcels/card", html: "<p>Our own card</p>" };`,
    );
    const whole = readFileSync(module, "utf8");
    save("kit.ts", "export const kat = 1;");
    const { bench } = await start(module);
    await bench.sees("it has no export named `kit` (it exports kat)");
    save("rules.ts", "export const = ;");
    save("kit.ts", whole);
    await bench.sees(/rules\.ts:1[^]*SyntaxError/);
    save("rules.ts", 'export const sendFrom = "packed";');
    await bench.send();
    await (await bench.card()).sees("Our own card");
  });

  it("reloads for a script in any folder of the project, and not for data or packages", async () => {
    const { module, save } = project(`process.on("SIGTERM", () => console.error("Closing"));`);
    for (const name of ["src", "lib", "node_modules"]) mkdirSync(join(dirname(module), name));
    save("src/dev.ts", 'export * from "../kit.ts";');
    const server = await startWorkbench(join(dirname(module), "src/dev.ts"));
    opened.push(server);
    const events = () => server.output().match(/^(Loaded|Closing)/gm)?.join();
    await eventually(events);
    for (const name of ["data.json", "node_modules/a.js"]) save(name, "1");
    await pause(500);
    expect(events()).toBe("Loaded");
    save("lib/new.ts", "");
    await eventually(() => events() === "Loaded,Closing,Loaded");
  });

  it("tells Node 20's users how to run TypeScript", needs(NODE20), async () => {
    const server = await startWorkbench(project().module, { command: [NODE20, BIN] });
    opened.push(server);
    await eventually(() => server.output().includes("Node 20 does not run TypeScript by itself"));
  });

  it("says why it can't start", async () => {
    const taken = await serve((_, response) => response.end());
    opened.push(taken);
    const { port } = new URL(taken.url);
    const { module } = project();
    const fails = (args: string[], reason: string) =>
      expect(run(ON_NODE[0], [BIN, "dev", ...args])).rejects.toThrow(reason);
    await Promise.all([
      fails(["missing.ts", "--port", "0"], 'Cannot start the workbench: there is no file "missing.ts"'),
      fails([module, "--port", port], `port ${port} is in use; choose another with --port`),
      fails([module, "--port", "http"], "Expected a whole number from 0 to 65535"),
    ]);
  });
});
