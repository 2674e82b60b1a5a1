// The reference server, real local servers, a terminal (util-linux's `script`), and signals.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { question } from "../../fixtures/plain-server.ts";
import { afterAll, describe, expect, it } from "../../support/bdd.ts";
import { commandLine, shellLine, useMcpCli } from "../../support/mcp-cli.ts";
import { inRepo } from "../../support/processes.ts";
import { run as runProgram } from "../support/programs.ts";

const hasScript = /util-linux/.test(String(spawnSync("script", ["--version"]).stdout));
const skip = !hasScript && process.env.CI !== "true" && "util-linux's script is not installed";
const BIN = inRepo("dist/src/commands/bin.js");
const EVERYTHING = commandLine(
  "tests/slow/node_modules/@modelcontextprotocol/server-everything/dist/index.js",
);

/** Starts a program, and acts on it once its output matches. */
async function drive(
  program: string,
  args: string[],
  cue: RegExp,
  act: (child: ReturnType<typeof spawn>) => void,
) {
  const child = spawn(program, args, { env: { ...process.env, SHELL: "/bin/sh" } });
  let screen = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      const hadCue = cue.test(screen);
      screen += text;
      if (!hadCue && cue.test(screen)) act(child);
    });
  }
  const [code, signal] = await once(child, "close");
  return { ending: code ?? signal, screen };
}

/** Has a local server ask its questions on a terminal, and types the keys once it does. */
function answer(era: string, questions: object[], keys: string) {
  const server = commandLine("tests/fixtures/plain-stdio.ts", era);
  const argv = [
    process.execPath,
    BIN,
    "mcp",
    "--stdio",
    server,
    "ask",
    "--questions",
    JSON.stringify(questions),
  ];
  return drive(
    "script",
    ["-qec", `exec ${shellLine(argv)}`, "/dev/null"],
    /(:|\[y\/N\]) $/,
    (child) => child.stdin!.write(keys),
  );
}

/** Whether the server that printed its id still runs. Where nothing reaps orphans, an ended one is a zombie. */
function isRunning(screen: string) {
  const [, pid] = /pid (\d+)/.exec(screen)!;
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describe("chat-kit mcp", { concurrency: true }, () => {
  const folder = mkdtempSync(join(tmpdir(), "mcp-cli-"));
  afterAll(() => rmSync(folder, { recursive: true }));

  describe("on server-everything", { concurrency: 1 }, () => {
    const session = useMcpCli();
    const run = (...argv: string[]) => session.run("--stdio", EVERYTHING, ...argv);

    it("lists its tools, and none that needs sampling or roots", async () => {
      const { stdout } = await run();
      expect(stdout).toMatch(/get-sum[^]*trigger-elicitation-request/);
      expect(stdout).not.toMatch(/sampling|roots/);
    });

    it("converts numbers, and shows all progress", async () => {
      const { code, stderr } = await run(
        "trigger-long-running-operation",
        "--duration",
        "0.02",
        "--steps",
        "2",
      );
      expect([code, stderr]).toEqual([0, expect.stringContaining("[1/2]\n[2/2]\n")]);
    });

    it("saves an image", async () => {
      await run("get-tiny-image", "-o", folder);
      expect(readFileSync(join(folder, "image.png"), "latin1")).toMatch(/^\x89PNG/);
    });

    it("shows an address that the person has to open first", async () => {
      const { code, stderr } = await run(
        "trigger-url-elicitation",
        "--url",
        "http://127.0.0.1/in",
        "--error-path",
      );
      expect([code, stderr]).toEqual([1, expect.stringMatching(/\(open http\S+, if you trust it/)]);
    });
  });

  describe("on a terminal", { skip, concurrency: 1 }, () => {
    it("asks the newer era's questions in turn, and again after an answer that does not fit", async () => {
      const form = question("Who?", {
        name: { type: "string" },
        age: { type: "integer", minimum: 18 },
        size: { type: "string", enum: ["s", "m"], default: "m" },
        tags: { type: "array", items: { type: "string", enum: ["a", "b"] } },
        note: { type: "string" },
        ok: { type: "boolean" },
      }, ["name", "age"]);
      const { ending, screen } = await answer(
        "modern",
        [form, question("Sure?")],
        "\n7\n2\n20\n\na, b\n\nn\ny\n",
      );
      const content = { name: "7", age: 20, size: "m", tags: ["a", "b"], ok: false };
      expect(screen).toMatch(/it needs an answer[^]*it must be >= 18/);
      expect(screen).toContain(
        JSON.stringify([{ action: "accept", content }, { action: "accept", content: {} }]),
      );
      expect(ending).toBe(0);
    });

    it("asks the older era's question, and declines it on Ctrl-D", async () => {
      const who = question("Who?", { name: { type: "string" } });
      const { ending, screen } = await answer("legacy", [who, who], "Ann\n\x04");
      expect(screen).toContain('[{"action":"accept","content":{"name":"Ann"}},{"action":"decline"}]');
      expect(ending).toBe(1);
    });

    it("stops at a question on Ctrl-C", async () => {
      expect((await answer("legacy", [question("Sure?")], "\x03")).ending).toBe(130);
    });
  });

  describe("with a server that outlives its input, behind a wrapper", { concurrency: 1 }, () => {
    const args = [
      BIN,
      "mcp",
      "--stdio",
      `${commandLine("tests/fixtures/rough-stdio.mjs", "stubborn")}; true`,
    ];

    // The server gives up by itself after 30 seconds, which must not pass for being ended.
    it("ends it after the call", { timeout: 25_000 }, async () => {
      const { stderr } = await runProgram(process.execPath, [...args, "env"]);
      expect(isRunning(stderr)).toBe(false);
    });

    it("ends it when the program is itself ended", async () => {
      const { ending, screen } = await drive(
        process.execPath,
        [...args, "hang"],
        /hanging/,
        (child) => child.kill(),
      );
      expect([ending, isRunning(screen)]).toEqual(["SIGTERM", false]);
    });
  });

  it("says what to install where the SDK's client is missing", async () => {
    const copy = join(folder, "bare");
    for (const path of ["dist", "package.json"]) cpSync(inRepo(path), join(copy, path), { recursive: true });
    mkdirSync(join(copy, "node_modules"));
    for (const name of ["commander", "valibot", "@valibot", "@noble"]) {
      symlinkSync(inRepo(`node_modules/${name}`), join(copy, "node_modules", name));
    }
    const { ending, screen } = await drive(
      process.execPath,
      [join(copy, "dist/src/commands/bin.js"), "mcp"],
      /^/,
      () => {},
    );
    expect([ending, screen]).toEqual([
      1,
      expect.stringMatching(/^.*npm install @modelcontextprotocol\/client\n$/),
    ]);
  });
});
