// Programs that were written for version 0.1.0, taken unchanged from git and run on today's built package.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expectEnvelope } from "@afford/chat-kit/testing";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { stdioClient } from "../../support/clients.ts";
import { inRepo, startServer } from "../../support/processes.ts";
import { CHROMIUM, eventually, hands, launchBrowser, newPage, showCard } from "../support/card-host.ts";
import { ESBUILD, needs, NODE24, run, tool } from "../support/programs.ts";
import { type Release, releasedFile, upgradeRelease } from "../support/release.ts";

/**
 * The values in the released wire samples that were wrong and have been corrected, as paths such as
 * `mcp.tool.annotations.destructiveHint`. The upgrade page must list each one.
 */
const CORRECTED: string[] = [];

/** The paths at which `today` lacks or changes a value of `released`. An object may gain fields. */
function changes(released: unknown, today: unknown, path: string): string[] {
  if (typeof released !== "object" || released === null) return released === today ? [] : [path];
  if (typeof today !== "object" || today === null || Array.isArray(released) !== Array.isArray(today)) {
    return [path];
  }
  if (Array.isArray(released) && released.length !== today.length) return [path];
  return Object.entries(released).flatMap(([key, value]) => changes(value, today[key], `${path}.${key}`));
}

/** Each entry of the release, with the names that it exported, and those of them that are not only types. */
async function releasedExports() {
  const api = await releasedFile("tests/contract/api.txt");
  return [...api.matchAll(/^(@afford\S+)\n((?: {2}\w+\n)+)/gm)].map(([, entry, lines]) => {
    const names = lines.trim().split(/\s+/);
    const values = names.filter((name) => new RegExp(`^(function|class|const) ${name}\\b`, "m").test(api));
    return { entry, names, values };
  });
}

describe("a program of version 0.1.0", { timeout: 300_000 }, () => {
  let release: Release;
  beforeAll(async () => release = await upgradeRelease());
  afterAll(() => release.remove());

  /** Runs test files of the release in one process, and returns how many tests passed. */
  async function runTests(files: string[], env = {}) {
    const { stdout } = await run(NODE24, ["--test-reporter=spec", "tests/support/all.ts", ...files], {
      cwd: release.root,
      // With NODE_TEST_CONTEXT, the child would report to this process in a binary format.
      env: { ...env, NODE_TEST_CONTEXT: undefined },
    });
    return Number(/^ℹ pass (\d+)$/m.exec(stdout)?.[1]);
  }

  it("finds every function and class that it could import", async () => {
    const entries = await releasedExports();
    expect(entries).toHaveLength(12);
    expect(entries[0].values).toContain("createKit");
    for (const { entry, values } of entries) {
      const today = await import(entry);
      expect([entry, values.filter((name) => today[name] === undefined)]).toEqual([entry, []]);
    }
  });

  for (const [version, tsc] of [["5", tool("tsc")], ["7", inRepo("node_modules/.bin/tsc")]]) {
    it(`compiles on TypeScript ${version}: every exported name, the type tests and the examples`, async () => {
      const imports = (await releasedExports()).map(({ entry, names }, index) =>
        `import type { ${names.map((name) => `${name} as ${name}${index}`)} } from "${entry}";\n`
      );
      await writeFile(join(release.root, "names.ts"), imports.join(""));
      const compilerOptions = {
        strict: true,
        noEmit: true,
        skipLibCheck: true,
        allowImportingTsExtensions: true,
        module: "nodenext",
        target: "es2023",
        types: ["node"],
      };
      const include = ["names.ts", "tests/types", "tests/ledgers/driver-types.ts", "examples"];
      await writeFile(join(release.root, "tsconfig.json"), JSON.stringify({ compilerOptions, include }));
      const { stdout } = await run(NODE24, [tsc, "--listFiles"], { cwd: release.root, check: false });
      expect(stdout.match(/.*error TS.*/g) ?? []).toEqual([]);
      expect(stdout).toContain("tests/types/declarations.ts");
      expect(stdout).toContain("dist/mod.d.ts");
    });
  }

  it("is sent every field of its wire samples, with the same value", async () => {
    // The released test writes down what today's package sends, in place of its own samples.
    expect(await runTests(["tests/contract/wire.test.ts"], { UPDATE_CONTRACT: "1" })).toBe(4);
    const changed: string[] = [];
    for (const name of ["envelopes", "errors", "manifest", "mcp"]) {
      const path = `tests/contract/${name}.json`;
      const [released, today] = [await releasedFile(path), await readFile(join(release.root, path), "utf8")];
      changed.push(...changes(JSON.parse(released), JSON.parse(today), name));
    }
    expect(changed).toEqual(CORRECTED);
  });

  it("passes the examples' own tests: stdio, the server, the edge, the command line and the demo", async () => {
    const files = [
      "tests/examples/expenses.sqlite.test.ts",
      "tests/examples/scans.test.ts",
      "tests/cli/example.sqlite.test.ts",
      "tests/attachments/export.sqlite.test.ts",
    ];
    expect(await runTests(files)).toBe(15);
  });

  it("serves the scans example on stdio", async (t) => {
    const client = await stdioClient("v1", release.program("examples/scans/stdio.ts"));
    t.after(() => client.close());
    const created = await client.callTool({ name: "scan_create", arguments: { file: "a.pdf" } });
    const status = await client.callTool({
      name: "scan_status",
      arguments: { id: expectEnvelope(created).id },
    });
    expect(expectEnvelope(status)).toMatchObject({ id: "s1", data: { file: "a.pdf" } });
  });

  describe("in a browser", needs(CHROMIUM), () => {
    let browser: Awaited<ReturnType<typeof launchBrowser>>;
    beforeAll(async () => browser = await launchBrowser());
    afterAll(() => browser.close());

    it("approves an expense on its web page", async (t) => {
      const server = await startServer(release.program("examples/expenses/server.ts"));
      t.after(() => server.stop());
      const { page, faults } = await newPage(browser);
      await page.goto(server.url);
      const card = hands(page.mainFrame());
      await page.getByText("Train to the workshop").click();
      await card.press("Approve");
      await card.field("Note").fill("Fine");
      await card.press("Approve");
      await card.isNow("approved");
      expect(faults).toEqual([]);
    });

    it("draws its own card, which follows a scan to its end", needs(ESBUILD), async (t) => {
      const folder = "examples/custom-card";
      await run(ESBUILD, ["--bundle", "--minify", `--outfile=${folder}/dist/card.js`, `${folder}/card.ts`], {
        cwd: release.root,
      });
      const client = await stdioClient("legacy", release.program(`${folder}/stdio.ts`));
      t.after(() => client.close());
      const card = await showCard(browser, client, "scan_create", { file: "a.pdf" });
      await card.press("Explain");
      await eventually(() => card.heard.messages.length);
      expect([card.heard.messages, card.faults]).toEqual([["Explain the result of scan s1."], []]);
    });
  });

  it("has left ledger dumps that today's tests open unchanged", async () => {
    for (const name of ["format-1.postgres.sql", "format-1.sqlite.sql"]) {
      expect(await readFile(inRepo(`tests/fixtures/dumps/${name}`), "utf8"))
        .toBe(await releasedFile(`tests/ledgers/fixtures/${name}`));
    }
  });
});
