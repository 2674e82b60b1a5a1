// Programs that were written for version 0.2.0. They are taken from git, changed only by the changelog's
// upgrade steps, and run on today's built package.
import { globSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { defaultCard } from "@afford/chat-kit/card";
import { expectEnvelope } from "@afford/chat-kit/testing";
import { createTrips } from "../../fixtures/trips.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient, stdioClient } from "../../support/clients.ts";
import { inRepo, startServer } from "../../support/processes.ts";
import { serveKit } from "../../support/servers.ts";
import { CHROMIUM, eventually, hands, launchBrowser, newPage, showCard } from "../support/card-host.ts";
import { ESBUILD, needs, NODE24, run, tool } from "../support/programs.ts";
import { buildRelease, type Release, releasedFile, upgradeRelease } from "../support/release.ts";

interface UpgradeStep {
  /** The heading or the words in CHANGELOG.md that it stands for. */
  changelog: string;
  /** What it changes in the release's files. Every `from` in the file is replaced, and there must be one. */
  edits?: { file: string; from: string | RegExp; to: string }[];
  /** The values that change in the wire samples, as paths such as `mcp.tool.annotations.destructiveHint`. */
  wire?: string[];
  /** The names that are no longer exported. */
  removed?: string[];
}

/** One entry for each break. An entry with only `changelog` affects none of the released programs. */
const UPGRADE_STEPS: UpgradeStep[] = [
  { changelog: "Stop 0.2.0 before you upgrade" },
  { changelog: "Return `undefined` from `routes` for other paths" },
  { changelog: "Mount `kitRouter` before `express.json()`" },
  {
    changelog: "Point pino at stderr on a stdio server",
    edits: [{
      file: "docs/guides/observability.md",
      from: "logger: pino()",
      to: "logger: pino(process.stderr)",
    }],
  },
  { changelog: "Copy a remote result with a spread" },
  { changelog: "Name the stream in `Accept`" },
  { changelog: "Expect INTERNAL when an API refuses your own key" },
  { changelog: "Pass an open OpenAPI body as `body`" },
  { changelog: "Install chokidar for the workbench" },
  { changelog: "Upgrade the MCP client to 2.6" },
  {
    changelog: "Add `options` to your pool on Kysely 0.29",
    edits: [{
      file: "docs/guides/transactions.md",
      from: "  end: () => Promise.resolve(),",
      to: "  end: () => Promise.resolve(),\n  options: {},",
    }],
  },
  { changelog: "Move a skill's files out of `node_modules`" },
  { changelog: "Let the owner upgrade a PostgreSQL ledger" },
  { changelog: "Expect `load` and `guard` inside the transaction" },
  { changelog: "Don't rely on the lock in `assert` or `settle`" },
  {
    changelog: "Update your own stores",
    removed: ["StoredTimer", "TimerNote"],
    edits: [{
      file: "docs/guides/ledgers.md",
      from: "    release: async",
      to: `    readCounters: (names) =>
      Promise.all(names.map(async (name) => Number(await run("return redis.call('GET', KEYS[1])", name, "")))),
    async raiseCounters(counters) {
      const RAISE = "redis.call('SET', KEYS[1], math.max(redis.call('GET', KEYS[1]) or 0, ARGV[2]))";
      for (const { name, value } of counters) await run(RAISE, name, "", value);
    },
    release: async`,
    }],
  },
  { changelog: "Return a count as a list's `total`" },
  { changelog: "Expect a served kit to run its timers in memory" },
  { changelog: "Give an edge's callers their own tokens" },
  { changelog: "List every scope that lets a token in" },
  { changelog: "Send a write only the arguments that it declares" },
  { changelog: "Send `If-Match` only for a record that has a version" },
  { changelog: "Expect an error when a bulk call changes no record" },
  { changelog: "Confirm an OpenAPI DELETE, or set `include`" },
  {
    changelog: "Name every store once one is in a database",
    edits: [
      { file: "examples/expenses/kit.ts", from: "type Ledger }", to: "type Ledger, memoryHistory }" },
      {
        file: "examples/expenses/kit.ts",
        from: "createExpensesKit({ ledger })",
        to: "createExpensesKit({ ledger, history: memoryHistory() })",
      },
      {
        file: "examples/market/kit.ts",
        from: "import { createKit }",
        to: "import { createKit, memoryHistory, memoryLedger, memoryScheduler }",
      },
      {
        file: "examples/market/kit.ts",
        from: "ledger, transaction, history, scheduler }",
        to:
          "ledger = memoryLedger(), transaction, history = memoryHistory(), scheduler = memoryScheduler() }",
      },
    ],
  },
  { changelog: "Set `idScope` on each resource of a kit with tenants" },
  { changelog: "Call `renewEffectKey` after a decline" },
  { changelog: "Finish open payments before you upgrade" },
  { changelog: "Expect keys to belong to one tenant" },
  { changelog: "Expect a digest where a token was the caller's name" },
  {
    changelog: "Give a person a way to confirm",
    edits: [
      // Nobody watches the demo's scripted client.
      {
        file: "examples/expenses/demo.ts",
        from: "createExpensesKit(), SERVER)",
        to: 'createExpensesKit(), { ...SERVER, confirmBy: "model" })',
      },
      {
        file: "templates/starter/tests/invoice.test.ts",
        from: "{ auth: { token: user } }",
        to: '{ auth: { token: user }, onConfirm: () => "accept" }',
      },
      {
        file: "templates/starter/tests/invoice.test.ts",
        from: /const question = .*client\.call\(confirm\)\);/gs,
        to: 'const { won } = await race(20, () => client.call("invoice_pay", { id }));',
      },
    ],
    wire: [
      "manifest.capabilities.2.input_schema.properties.confirm_token.description",
      "mcp.tool.inputSchema.properties.confirm_token",
    ],
  },
  {
    changelog: "Answer the form's field",
    edits: [
      {
        file: "tests/examples/expenses.sqlite.test.ts",
        from: '{ action: "accept" }',
        to: '{ action: "accept", content: { confirm: true } }',
      },
      {
        file: "tests/slow/market.test.ts",
        from: '{ action: "accept", content: {} }',
        to: '{ action: "accept", content: { confirm: true } }',
      },
    ],
  },
  { changelog: "Declare MCP Apps in a client that draws cards" },
  { changelog: 'Send `confirm_token: "ask"` only to ask' },
  { changelog: "Follow `next_cursor` on MCP and in agent tools" },
  { changelog: "Let the owner upgrade a PostgreSQL scheduler" },
  { changelog: "Set `attempts` if a timer should give up soon" },
  { changelog: "Set `timeoutMs` for a timer that takes long" },
  { changelog: "Call an `internal` write through `actingAs`" },
  { changelog: "Give a `minor` amount its `currency`" },
  {
    changelog: "Update tests that find the card's controls by name",
    edits: [{
      file: "tests/slow/market.test.ts",
      from: '("Ship 3 orders?"); // the fourth is not paid\n      await card.press("Ship several (4)")',
      to: '("Ship 3 orders?"); // the fourth is not paid\n      await card.press("Ship several")',
    }],
  },
];

/** A card that confirms as the release's guide says: it passes the error's first next action to `act`. */
const CONFIRMING_CARD = `
import { createFragment } from "@afford/chat-kit/app";

createFragment({
  name: "trip",
  version: "1.0.0",
  render({ envelope, error, act }) {
    const button = (textContent, action) =>
      Object.assign(document.createElement("button"), { textContent, onclick: () => act(action) });
    const buttons = error?.code === "CONFIRMATION_REQUIRED"
      ? [button("Yes", error.allowed_next_actions[0])]
      : envelope?.allowed_next_actions.map((action) => button(action.title, action)) ?? [];
    document.querySelector("h1").textContent = envelope?.state ?? "";
    document.querySelector("p").textContent = error?.message ?? "";
    document.querySelector("footer").replaceChildren(...buttons);
  },
});
`;

/** Makes each step's edits in the release's folder. Throws on an edit that changes nothing. */
async function applySteps(root: string) {
  for (const { changelog, edits = [] } of UPGRADE_STEPS) {
    for (const { file, from, to } of edits) {
      const before = await readFile(join(root, file), "utf8");
      const after = before.replaceAll(from, to);
      if (after === before) throw new Error(`Cannot apply "${changelog}": ${file} has no ${from}`);
      await writeFile(join(root, file), after);
    }
  }
}

/** Writes each `ts` sample of the docs beside its page, as a module that is named for its line. */
async function extractSamples(root: string) {
  for (const page of globSync(["README.md", "docs/*/*.md"], { cwd: root })) {
    const text = await readFile(join(root, page), "utf8");
    for (const { 1: sample, index } of text.matchAll(/^ *```ts\n(.*?)^ *```/gms)) {
      const line = text.slice(0, index).split("\n").length;
      await writeFile(join(root, `${page}.${line}.ts`), `${sample}export {};\n`);
    }
  }
}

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
  const removed = UPGRADE_STEPS.flatMap((step) => step.removed ?? []);
  return [...api.matchAll(/^(@afford\S+)\n((?: {2}\w+\n)+)/gm)].map(([, entry, lines]) => {
    const names = lines.trim().split(/\s+/).filter((name) => !removed.includes(name));
    // The class `Capability` was exported only as a type.
    const values = names.filter((name) =>
      name !== "Capability" && new RegExp(`^(function|class|const) ${name}\\b`, "m").test(api)
    );
    return { entry, names, values };
  });
}

describe("a program of version 0.2.0", { timeout: 600_000 }, () => {
  let release: Release;
  beforeAll(async () => {
    release = await upgradeRelease();
    await applySteps(release.root);
    await extractSamples(release.root);
  });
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

  it("has each of its upgrade steps in the changelog", async () => {
    const text = (await readFile(inRepo("CHANGELOG.md"), "utf8")).replace(/\s+/g, " ");
    expect(UPGRADE_STEPS.filter(({ changelog }) => !text.includes(changelog))).toEqual([]);
  });

  it("finds every function and class that it could import", async () => {
    const entries = await releasedExports();
    expect(entries).toHaveLength(16);
    expect(entries[0].values).toContain("createKit");
    for (const { entry, values } of entries) {
      const today = await import(entry);
      expect([entry, values.filter((name) => today[name] === undefined)]).toEqual([entry, []]);
    }
  });

  for (const [version, tsc] of [["5", tool("tsc")], ["7", inRepo("node_modules/.bin/tsc")]]) {
    it(`compiles on TypeScript ${version}: every exported name, the type tests, the examples, the starter and the docs`, async () => {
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
        jsx: "react-jsx",
        experimentalDecorators: true,
      };
      // The samples that use Deno are checked here without its types.
      await writeFile(join(release.root, "globals.d.ts"), "declare const Deno: any;\n");
      const include = [
        "names.ts",
        "globals.d.ts",
        "README.md.*.ts",
        "docs",
        "examples",
        "templates",
        "tests/types",
      ];
      await writeFile(join(release.root, "tsconfig.json"), JSON.stringify({ compilerOptions, include }));
      const { stdout } = await run(NODE24, [tsc, "--listFiles"], { cwd: release.root, check: false });
      expect(stdout.match(/.*error TS.*/g) ?? []).toEqual([]);
      expect(stdout.match(/\.md\.\d+\.ts$/gm)).toHaveLength(83);
      for (const file of ["tests/types/declarations.ts", "starter/src/server.ts", "dist/mod.d.ts"]) {
        expect(stdout).toContain(file);
      }
    });
  }

  it("is sent every field of its wire samples, with the same value", async () => {
    // The released test writes down what today's package sends, in place of its own samples.
    expect(await runTests(["tests/contract/wire.test.ts"], { UPDATE_CONTRACT: "1" })).toBe(5);
    const changed: string[] = [];
    for (const name of ["envelopes", "errors", "manifest", "mcp"]) {
      const path = `tests/contract/${name}.json`;
      const [released, today] = [await releasedFile(path), await readFile(join(release.root, path), "utf8")];
      changed.push(...changes(JSON.parse(released), JSON.parse(today), name));
    }
    expect(changed.sort()).toEqual([...new Set(UPGRADE_STEPS.flatMap((step) => step.wire ?? []))].sort());
  });

  it("passes the examples' own tests: stdio, the server, the edge, the command line and the demo", async () => {
    const files = [
      "tests/examples/expenses.sqlite.test.ts",
      "tests/examples/scans.test.ts",
      "tests/cli/example.sqlite.test.ts",
      "tests/examples/export.sqlite.test.ts",
      "tests/examples/integrations.sqlite.test.ts",
      "tests/express/sdk-express.test.ts",
    ];
    expect(await runTests(files)).toBe(38);
  });

  it("passes the market's own tests, on PGlite and on PostgreSQL", async () => {
    // Some of them are skipped on a machine that lacks PostgreSQL or Chromium.
    expect(await runTests(["tests/slow/market.test.ts"])).toBeGreaterThan(10);
  });

  it("passes the starter's own tests", async () => {
    expect(await runTests(["templates/starter/tests/invoice.test.ts"])).toBe(4);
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
      const client = await stdioClient("legacy", release.program(`${folder}/stdio.ts`), { cards: true });
      t.after(() => client.close());
      const card = await showCard(browser, client, "scan_create", { file: "a.pdf" });
      await card.press("Explain");
      await eventually(() => card.heard.messages.length);
      expect([card.heard.messages, card.faults]).toEqual([["Explain the result of scan s1."], []]);
    });

    it("confirms on a card that was bundled with the release's own runtime", needs(ESBUILD), async (t) => {
      const built = await buildRelease();
      t.after(built.remove);
      await writeFile(join(built.root, "card.js"), CONFIRMING_CARD);
      const { stdout: script } = await run(ESBUILD, ["--bundle", "--minify", "card.js"], { cwd: built.root });
      expect(script).not.toContain("kit_confirm");
      const html = `<!doctype html><h1></h1><p></p><footer></footer><script>${script}</script>`;

      for (const tools of ["flat", "grouped"] as const) {
        for (const action of ["cancel", "get"]) {
          const server = await serveKit(createTrips().kit, { card: defaultCard(), tools });
          t.after(server.close);
          const client = await httpClient("legacy", server.mcp, { cards: true });
          const [name, args] = tools === "flat" ? [`trip_${action}`, {}] : ["trip", { action }];
          const card = await showCard(browser, client, name, { ...args, id: "t1" }, { html });
          // The question comes from the model's call, or else from the card's own.
          if (action === "get") await card.press("Call off");
          await card.sees("Call off this trip?");
          await card.press("Yes");
          await card.sees("cancelled");
          expect([card.heard.calls.at(-1).name, card.faults]).toEqual(["kit_confirm", []]);
          await card.page.close();
        }
      }
    });
  });

  it("has left dumps that today's tests open unchanged", async () => {
    const dumps = [
      "format-1.postgres.sql",
      "format-1.sqlite.sql",
      "history-and-timers-1.postgres.sql",
      "history-and-timers-1.sqlite.sql",
      "skills-1.lock",
    ];
    for (const path of dumps.map((name) => `tests/fixtures/dumps/${name}`)) {
      expect(await readFile(inRepo(path), "utf8")).toBe(await releasedFile(path));
    }
  });
});
