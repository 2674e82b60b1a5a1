// These run the program from its source. tests/slow/package/installs.test.ts runs the built one, and its project.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { command, inRepo } from "../../support/processes.ts";

const read = (...path: string[]) => readFileSync(join(...path), "utf8");

function init(cwd: string, ...words: string[]) {
  const { command: program, args } = command("src/commands/bin.ts", "init", ...words);
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      program,
      args,
      { cwd },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    )
  );
}

describe("chat-kit init", () => {
  let root: string;
  beforeAll(() => void (root = mkdtempSync(join(tmpdir(), "chat-kit-init-"))));
  afterAll(() => rmSync(root, { recursive: true }));

  function newFolder(name: string) {
    mkdirSync(join(root, name));
    return join(root, name);
  }

  it("writes the starter under a valid package name, and prints commands that a shell takes", async () => {
    const { code, stdout } = await init(root, "new/Zoë's Café $2");
    expect(code).toBe(0);
    expect(stdout).toContain(`\n  cd 'new/Zoë'\\''s Café $2'\n`);
    expect(stdout).toMatch(
      /ran from its source[^]*npm pack .* --pack-destination vendor.*\n {2}npm install\n/,
    );

    const project = join(root, "new/Zoë's Café $2");
    for (const path of [".gitignore", "src/invoice.ts", "tests/invoice.test.ts"]) {
      expect(read(project, path)).toBe(read(inRepo("templates/starter"), path));
    }
    expect(readdirSync(join(project, "vendor"))).toEqual([]);
    const own = JSON.parse(read(inRepo("package.json")));
    expect(JSON.parse(read(project, "package.json"))).toMatchObject({
      name: "zoe-s-cafe-2",
      dependencies: {
        [own.name]: `file:vendor/afford-chat-kit-${own.version}.tgz`,
        zod: own.devDependencies.zod,
      },
    });
  });

  it("writes into the current folder, beside its .git", async () => {
    const project = newFolder("請求書");
    mkdirSync(join(project, ".git"));
    const { code, stdout } = await init(project, ".");
    expect([code, stdout.includes("  cd ")]).toEqual([0, false]);
    expect(JSON.parse(read(project, "package.json")).name).toBe("my-app");
  });

  it("refuses a folder that is not empty, a file and an empty name, and writes nothing", async () => {
    const taken = newFolder("taken");
    writeFileSync(join(taken, ".env"), "mine");
    const empty = newFolder("empty");
    const [folder, file, unnamed] = await Promise.all([
      init(taken, "."),
      init(taken, ".env"),
      init(empty, ""),
    ]);

    expect([folder.code, file.code, unnamed.code]).toEqual([1, 1, 2]);
    expect(folder.stderr).toContain(`Cannot create a project in ".": it is not empty (it holds ".env")`);
    expect(file.stderr).toContain(`Cannot create a project in ".env": it is a file`);
    expect(unnamed.stderr).toContain("Usage: chat-kit init [options] <folder>");
    expect([readdirSync(taken), read(taken, ".env"), readdirSync(empty)]).toEqual([[".env"], "mine", []]);
  });

  it("writes nothing when it is asked for help", async () => {
    const cwd = newFolder("help");
    const { code, stdout } = await init(cwd, "shop", "--help");
    expect([code, readdirSync(cwd)]).toEqual([0, []]);
    expect(stdout).toMatch(/^Usage: chat-kit init /);
  });
});
