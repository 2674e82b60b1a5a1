// Starts `chat-kit dev`, and uses its page as an author does.
import { spawn } from "node:child_process";
import type { Browser, Response } from "playwright-core";
import { environment, inRepo } from "../../support/processes.ts";
import { eventually, hands, newPage } from "./card-host.ts";
import { NODE24, QUIET } from "./programs.ts";

/** The built program on Node 24. */
export const ON_NODE = [NODE24, inRepo("dist/src/commands/bin.js")];

/** Starts the workbench on a free port, and waits for its address. */
export async function startWorkbench(module: string, { command = ON_NODE, cwd = inRepo(""), env = {} } = {}) {
  const [program, ...args] = command;
  const child = spawn(program, [...args, "dev", module, "--port", "0"], {
    cwd,
    env: environment({ ...QUIET, ...env }),
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => output += text);
  }
  // The server shares the command's output, so it closes only once both have ended.
  let isClosed = false;
  child.on("close", () => isClosed = true);
  const address = () => /^http:\/\/127\.0\.0\.1:\d+$/m.exec(output)?.[0];

  /** Signals the command alone, and gives its exit code once no process is left. */
  async function close(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    await eventually(() => isClosed).finally(() => (child.stdout.destroy(), child.stderr.destroy()));
    return child.exitCode;
  }
  await eventually(() => address() || isClosed).catch(() => close());
  if (!address()) throw new Error(`The workbench did not start:\n${output}`);
  return { url: address()!, output: () => output, close };
}

/** Opens the workbench's page. */
export async function openWorkbench(browser: Browser, url: string, { width = 1280, height = 1400 } = {}) {
  const { page, faults } = await newPage(browser, { width: width - 40, height });
  await page.goto(url);
  const region = (name: string) => page.getByRole("region", { name, exact: true });
  const { button, field, sees, violations } = hands(page);
  // A click can miss, since the diagram and the card grow when their answers come.
  const press = (name: string) => button(name).press("Enter");
  return {
    page,
    faults,
    region,
    press,
    field,
    sees,
    violations,
    /** Presses a button that makes a call, and gives its outcome once it is shown. */
    async send(button = "Call") {
      const isSent = (response: Response) =>
        /"source":"(form|race)"/.test(response.request().postData() ?? "");
      await Promise.all([page.waitForResponse(isSent), press(button)]);
      await page.locator("[type=submit][aria-disabled=false]").waitFor();
      return await region("Result").getByRole("status").innerText();
    },
    /** One of the texts on show, such as "Envelope". */
    textOf: (name: string) => page.getByRole("group", { name, exact: true }).innerText(),
    /** The card in the frame, once it has loaded. */
    async card() {
      await page.frameLocator("iframe").locator("body *").first().waitFor({ state: "attached" });
      return hands(page.frames()[1]);
    },
  };
}
