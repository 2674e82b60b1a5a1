// Follows docs/tutorial as a reader would: it writes each file, makes each change and runs each command.
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { PACKAGE, serveScript, USER_SHELL } from "../support/packages.ts";
import { type Postgres, skip, startPostgres } from "../support/postgres.ts";
import { run } from "../support/programs.ts";

const PAGES = (await readdir(inRepo("docs/tutorial"))).sort();

/** Applies a diff whose hunks are separated by `@@`. The lines that a hunk expects must be there exactly once. */
function applyDiff(text: string, diff: string) {
  for (const hunk of diff.trimEnd().split("\n@@\n")) {
    const without = (mark: string) =>
      hunk.split("\n").filter((line) => !line.startsWith(mark)).map((line) => `\n${line.slice(1)}`).join("");
    const parts = `\n${text}`.split(without("+"));
    expect(`${parts.length - 1} of ${without("+")}`).toBe(`1 of ${without("+")}`);
    text = parts.join(without("-")).slice(1);
  }
  return text;
}

describe("the tutorial", { skip }, () => {
  let root: string, cwd: string, postgres: Postgres, database: string;
  const exported: Record<string, string> = {};
  /** The running servers, by the port that the page gives them. */
  const servers = new Map<string, Awaited<ReturnType<typeof serveScript>>>();

  beforeAll(async () => {
    cwd = root = await mkdtemp(join(tmpdir(), "chat-kit-tutorial-"));
    postgres = await startPostgres();
    database = await postgres.createDatabase();
  });
  afterAll(() => Promise.all([postgres?.close(), rm(root, { recursive: true })]));

  async function stopServers() {
    await Promise.all([...servers.values()].map((server) => server.stop()));
    servers.clear();
  }

  /** Runs one line of a page, with this machine's paths and ports in place of the page's. */
  async function runLine(line: string, mayFail: boolean) {
    if (line.startsWith("cd ")) cwd = join(cwd, line.slice(3));
    else if (line.startsWith("export ")) {
      Object.assign(exported, Object.fromEntries([line.slice(7).split("=")]));
    } else if (line === "npm run dev") await (await serveScript(cwd, ["dev", "--", "--port", "0"])).stop();
    else if (line.endsWith("npm start")) {
      const env = { DATABASE_URL: line.includes("DATABASE_URL=") ? database : "" };
      servers.set(/PORT=(\d+)/.exec(line)?.[1] ?? "3000", await serveScript(cwd, ["start"], env));
    } else {
      const command = line
        .replace(`npx --package /path/to/afford-chat-kit-${PACKAGE.version}.tgz chat-kit`, 'node "$BIN"')
        .replace(/\b300[01]\b/g, (port) => new URL(servers.get(port)!.url).port);
      const env = { ...USER_SHELL, ...exported, BIN: inRepo(PACKAGE.bin["chat-kit"]) };
      const { stdout, stderr } = await run("sh", ["-c", command], { cwd, env, check: !mayFail });
      return stdout + stderr;
    }
    return "";
  }

  for (const page of PAGES) {
    it(`works as ${page} says`, async (t) => {
      t.after(stopServers);
      const markdown = await readFile(inRepo(`docs/tutorial/${page}`), "utf8");
      const blocks = [...markdown.matchAll(/^```(\w+).*?\n(.*?)^```/gms)];
      let output = "";
      for (const [index, [, language, body]] of blocks.entries()) {
        const lines = body.trimEnd().split("\n");
        if (language === "sh") {
          const showsRefusal = /^[A-Z_]+: /.test(blocks[index + 1]?.[2] ?? "");
          output = "";
          for (const line of lines) output += await runLine(line, showsRefusal);
        } else if (language === "text") {
          for (const line of lines) expect(output).toContain(line.trim());
        } else if (language === "json") {
          expect(JSON.parse(/^\{.*/m.exec(output)![0])).toMatchObject(JSON.parse(body));
        } else {
          await stopServers();
          const file = join(cwd, /^(?:\/\/|#) (\S+\.ts)$/.exec(lines[0])![1]);
          const diff = lines.slice(1).join("\n");
          await writeFile(file, language === "diff" ? applyDiff(await readFile(file, "utf8"), diff) : body);
        }
      }
    });
  }
});
