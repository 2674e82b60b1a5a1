// What only a terminal or a shell can show. util-linux's `script` lends the pseudo-terminal.
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { promisify } from "node:util";
import { awkwardArguments } from "../../fixtures/awkward-arguments.ts";
import { argvOf, nextCommands, useSession } from "../../support/cli-session.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";

const hasScript = /util-linux/.test(String(spawnSync("script", ["--version"]).stdout));
const skip = !hasScript && process.env.CI !== "true" && "util-linux's script is not installed";
const SHOP = `'${process.execPath}' '${inRepo("tests/fixtures/shop-cli.ts")}'`;

/** Runs the shop on a terminal, and types the keys once it asks. */
async function onTerminal(line: string, keys?: string) {
  const child = spawn("script", ["-qec", `exec ${SHOP} ${line}`, "/dev/null"], {
    env: { ...process.env, SHELL: "/bin/sh" },
  });
  let screen = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
    if (!keys || !screen.includes("[y/N]")) return;
    child.stdin.write(keys);
    keys = undefined;
  });
  const [code] = await once(child, "close");
  return { code, screen };
}

describe("the command line on a terminal", { skip }, () => {
  it("asks the person, and goes on after a yes", async () => {
    const { code, screen } = await onTerminal("order pay o1", "y\n");
    expect([code, screen.includes("\x1b")]).toEqual([0, false]);
    expect(screen).toMatch(/Send it\? .* \[y\/N\] y\s+order o1 is paid/);
  });

  for (
    const [answer, keys, exit] of [["Enter", "\n", 1], ["Ctrl-D", "\x04", 1], [
      "Ctrl-C",
      "\x03",
      130,
    ]] as const
  ) {
    it(`changes nothing after ${answer}`, async () => {
      const { code, screen } = await onTerminal("order pay o1", keys);
      expect([code, /nothing was changed/.test(screen), /is paid/.test(screen)]).toEqual([exit, true, false]);
    });
  }

  it("keeps progress to one line, which it erases", async () => {
    const { screen } = await onTerminal(`job run --reports '[{"message":"One"},{"message":"Two"}]'`);
    expect(screen).toBe("One\r\x1b[KTwo\r\x1b[Kjob_run\r\n  done\r\n");
  });

  it("never writes a file's bytes to it", async () => {
    expect(await onTerminal("files --names a -o -")).toEqual({
      code: 2,
      screen: expect.stringContaining("is a terminal"),
    });
  });

  it("exits with 3 when a full disk loses the output", async () => {
    const { code, screen } = await onTerminal("purge > /dev/full");
    expect([code, screen]).toEqual([3, expect.stringMatching(/^The call succeeded. Cannot write to stdout/)]);
  });
});

describe("a printed command in a real shell", () => {
  const { run, json } = useSession("a local kit");
  const sh = (line: string) => promisify(execFile)("sh", ["-c", `shop() { printf '%s\\0' "$@"; }; ${line}`]);

  it("gives back exactly its action's arguments", async () => {
    for (let seed = 0; seed < 40; seed++) {
      const args = awkwardArguments(seed);
      const [command] = nextCommands((await run("echo", "--args", JSON.stringify(args))).stdout);
      const argv = (await sh(command)).stdout.split("\0").slice(0, -1);
      expect(argv).toEqual(argvOf(command));
      expect((await json(...argv)).data).toEqual(args);
    }
  });

  it("does not run until its blanks are filled in", async () => {
    const [, command] = nextCommands((await run("order", "get", "o1")).stdout);
    await expect(sh(command)).rejects.toThrow(/syntax error/i);
  });
});
