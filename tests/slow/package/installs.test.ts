import { existsSync, mkdtempSync } from "node:fs";
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { connectKit } from "@afford/chat-kit/remote";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createDesk } from "../../fixtures/desk.ts";
import { markdown } from "../../fixtures/skills.ts";
import { afterAll, describe, expect, it } from "../../support/bdd.ts";
import { writeInto } from "../../support/folders.ts";
import { inRepo } from "../../support/processes.ts";
import { serveKit } from "../../support/servers.ts";
import { CHROMIUM, launchBrowser } from "../support/card-host.ts";
import { install, pack, PACKAGE, serveScript, USER_SHELL } from "../support/packages.ts";
import { BUN, DENO, needs, NODE20, NODE24, QUIET, run, tool } from "../support/programs.ts";
import { openWorkbench } from "../support/workbench.ts";

/** The peers that the library's entries load. Only the commands `dev` and `types` load the others. */
const PEERS = Object.entries<string>(PACKAGE.peerDependencies).filter(([name]) =>
  !["chokidar", "json-schema-to-typescript"].includes(name)
);

const CORE_PACKAGES = ["@noble/hashes", "@valibot/to-json-schema", "valibot"];

const ENTRIES = Object.keys(PACKAGE.exports).filter((path) => path !== "./package.json")
  .map((path) => PACKAGE.name + path.slice(1));

const RUNTIMES = [
  { runtime: "Node 20", command: NODE20, args: ["server.js"] },
  { runtime: "Node 24", command: NODE24, args: ["server.ts"] },
  { runtime: "Deno", command: DENO, args: ["run", "--no-prompt", "server.ts"] },
  { runtime: "Bun", command: BUN, args: ["--no-install", "server.ts"] },
];

/** Work that is done by the first test to need it. */
function lazy<T>(work: () => Promise<T>) {
  let done: Promise<T> | undefined;
  return () => done ??= work();
}

const root = mkdtempSync(join(tmpdir(), "chat-kit-installs-"));
const packed = lazy(() => pack(join(root, "source")));
const fromTarball = (name: string, peers: string[]) =>
  lazy(async () => install(join(root, name), (await packed()).tarball, peers));

const bare = fromTarball("bare", ["valibot"]);
const full = fromTarball("full", PEERS.map(([name]) => name));
const fromGit = lazy(() =>
  install(join(root, "git"), `git+${pathToFileURL(inRepo(".git"))}`, ["@modelcontextprotocol/server", "zod"])
);

/** A project that `init` wrote, installed after the chat-kit that wrote it has gone. */
const starter = lazy(async () => {
  const maker = join(root, "maker");
  await cp(await bare(), maker, { recursive: true, verbatimSymlinks: true });
  const cwd = join(root, "My Shop");
  await run(join(maker, "node_modules/.bin/chat-kit"), ["init", cwd], { cwd: root, env: USER_SHELL });
  await rm(maker, { recursive: true });
  await run("npm", ["install"], { cwd, env: USER_SHELL });
  return cwd;
});

/** Two sets of exact versions, which between them have the lowest of each major version that a peer allows. */
const LOWEST_PEERS = [0, -1].map((position) =>
  PEERS.map(([name, ranges]) => `${name}@${ranges.split(" || ").at(position)!.slice(1)}`)
);

describe("the package", { concurrency: true }, () => {
  afterAll(() => rm(root, { recursive: true }));

  for (const [source, project] of [["its tarball", full], ["a git URL", fromGit]] as const) {
    describe(`installed from ${source}`, { concurrency: 1 }, () => {
      for (const { runtime, command, args } of RUNTIMES) {
        it(`serves the README's first sample on ${runtime}`, needs(command), async () => {
          const transport = new StdioClientTransport({ command, args, cwd: await project(), env: QUIET });
          const client = new Client({ name: "test", version: "1.0.0" });
          try {
            await client.connect(transport);
            expect((await client.listTools()).tools.map(({ name }) => name)).toContain("invoice_get");
            const result = await client.callTool({ name: "invoice_get", arguments: { id: "i1" } });
            expect(result.structuredContent).toMatchObject({ resource: "invoice", id: "i1" });
          } finally {
            await client.close();
          }
        });
      }
    });
  }

  describe("with every peer", { concurrency: 1 }, () => {
    it("lets Node 20 require each entry", needs(NODE20), async () => {
      const script = `console.log(process.version, ${JSON.stringify(ENTRIES)}
        .filter((entry) => Object.keys(require(entry)).length).length)`;
      const { stdout } = await run(NODE20, ["--input-type=commonjs", "-e", script], { cwd: await full() });
      expect(stdout).toMatch(new RegExp(`^v20\\.\\S+ ${ENTRIES.length}\n$`));
    });

    for (const [version, tsc] of [["5", tool("tsc")], ["7", inRepo("node_modules/.bin/tsc")]]) {
      it(`has declarations that TypeScript ${version} accepts, with no @types/express`, async () => {
        const cwd = await full();
        expect(existsSync(join(cwd, "node_modules/@types/express"))).toBe(false);
        const lines = ENTRIES.map((entry, index) => `export * as entry${index} from "${entry}";\n`);
        await writeFile(join(cwd, "entries.ts"), lines.join(""));
        const flags = "--noEmit --strict --module nodenext --target es2023 --skipLibCheck false --listFiles";
        const args = [tsc, ...flags.split(" "), "entries.ts", "server.ts"];
        const { stdout } = await run(process.execPath, args, { cwd, check: false });
        expect(stdout).toContain(`${PACKAGE.name}/dist/express.d.ts`);
        const errors = stdout.split("\n").filter((line) => /error TS\d+/.test(line));
        expect(errors.filter((line) => !/^node_modules\/(?!@afford)/.test(line))).toEqual([]);
      });
    }
  });

  describe("with its lowest peers", { concurrency: 1 }, () => {
    for (const [index, peers] of LOWEST_PEERS.entries()) {
      it(`installs and runs beside ${peers.join(", ")}`, async () => {
        const cwd = await fromTarball(`lowest-${index}`, peers)();
        await cp(inRepo("tests/slow/support/peer-consumer.mjs"), join(cwd, "main.mjs"));
        expect((await run(process.execPath, ["main.mjs"], { cwd })).stdout).toBe("ok\n");
      });
    }
  });

  describe("with no peer", { concurrency: 1 }, () => {
    it("runs the core, /http and /remote", async () => {
      const cwd = await bare();
      const peers = Object.keys(PACKAGE.peerDependencies);
      expect(peers.filter((name) => existsSync(join(cwd, "node_modules", name)))).toEqual([]);
      await cp(inRepo("tests/slow/support/bare-consumer.mjs"), join(cwd, "main.mjs"));
      expect((await run(process.execPath, ["main.mjs"], { cwd })).stdout).toBe("42\n");
    });

    it("installs only a few small packages", async () => {
      const { packages } = JSON.parse(await readFile(join(await bare(), "package-lock.json"), "utf8"));
      const names = Object.keys(packages).filter(Boolean).map((path) => path.replace("node_modules/", ""));
      expect(names.sort()).toEqual(
        [PACKAGE.name, ...CORE_PACKAGES, "commander", "jose", "negotiator", "content-type"].sort(),
      );
    });

    it("loads no file of an add-on when only the core is imported", async () => {
      const script = `import { registerHooks } from "node:module";
        registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) });
        await import("${PACKAGE.name}");`;
      const { stdout } = await run(NODE24, ["--input-type=module", "-e", script], { cwd: await bare() });
      const loaded = stdout.trim().split("\n").map((url) => url.replace(/.*\/node_modules\//, ""));
      const own = ["mod.js", "src/base/", "src/schema/", "src/contract/", "src/core/"].map((path) =>
        `${PACKAGE.name}/dist/${path}`
      );
      const allowed = [...own, ...CORE_PACKAGES.map((name) => `${name}/`)];
      expect(loaded).toContain(own[0]);
      expect(loaded.filter((path) => !allowed.some((start) => path.startsWith(start)))).toEqual([]);
    });

    it("names the package that one of its commands needs", async () => {
      const bin = join(await bare(), "node_modules/.bin/chat-kit");
      const runs = ["mcp", "skills", "types", "dev"].map((name) =>
        run(bin, [name, "http://127.0.0.1:1"], { check: false })
      );
      expect((await Promise.all(runs)).map(({ stderr }) => /npm install (.*)\n$/.exec(stderr)?.[1]))
        .toEqual([
          "@modelcontextprotocol/client",
          "@modelcontextprotocol/client",
          "json-schema-to-typescript",
          "chokidar",
        ]);
    });

    it("runs its program against a server", async () => {
      const bin = join(await bare(), "node_modules/.bin/chat-kit");
      const desk = createDesk();
      const server = await serveKit(desk.kit);
      await run(bin, [server.api, "write", "--note", "hello"]).finally(server.close);
      expect(desk.log).toEqual(["wrote hello"]);
    });
  });

  describe("as the maker of a project", { concurrency: 1 }, () => {
    it("writes one that passes its tests and the type check", async () => {
      const options = { cwd: await starter(), env: USER_SHELL };
      const [tests, types] = await Promise.all([
        run("npm", ["test"], options),
        run(join(options.cwd, "node_modules/.bin/tsc"), ["--listFiles"], options),
      ]);
      expect(tests.stdout).toMatch(/ pass 4\n/);
      expect(types.stdout).toContain("My Shop/src/server.ts");
    });

    it("writes one whose server keeps a write, its key and its history through a restart", async () => {
      const input = { payee: "Acme", cents: 1250, idempotency_key: "first" };
      const headers = { authorization: "Bearer ada" };
      const first = await serveScript(await starter(), ["start"]);
      const client = new Client({ name: "test", version: "1.0.0" });
      try {
        await client.connect(
          new StreamableHTTPClientTransport(new URL("/mcp", first.url), { requestInit: { headers } }),
        );
        await client.callTool({ name: "invoice_create", arguments: input });
        expect((await client.listResources()).resources[0].uri).toMatch(/^ui:/);
        expect(await (await fetch(first.url)).text()).toContain("<title>Invoices</title>");
        expect((await fetch(`${first.url}/api/kit/invoice_list`)).status).toBe(401);
      } finally {
        await client.close().finally(first.stop);
      }

      const second = await serveScript(await starter(), ["start"]);
      try {
        const { call } = await connectKit({ baseUrl: `${second.url}/api/kit`, headers });
        const invoice = { id: "1", state: "open", data: { payee: "Acme", cents: 1250 } };
        expect(await call("invoice_get", { id: "1" })).toMatchObject(invoice);
        expect(await call("invoice_create", input)).toMatchObject({ ...invoice, replayed: true });
        expect((await call("invoice_history", { id: "1" })).data.entries).toMatchObject([{ surface: "mcp" }]);
      } finally {
        await second.stop();
      }
    });

    it("writes one whose workbench makes a write in a browser", needs(CHROMIUM), async (t) => {
      const [server, browser] = await Promise.all([
        serveScript(await starter(), ["dev", "--", "--port", "0"], { DATABASE_FILE: "workbench.db" }),
        launchBrowser(),
      ]);
      t.after(() => browser.close().finally(server.stop));
      const bench = await openWorkbench(browser, server.url);
      await bench.press("invoice_create");
      await bench.field("Payee").fill("Acme");
      await bench.field("Amount").fill("125");
      expect(await bench.send()).toBe("ok");
      await (await bench.card()).sees("$125.00");
      const db = new DatabaseSync(join(await starter(), "workbench.db"));
      t.after(() => db.close());
      expect(db.prepare("SELECT payee, cents FROM invoices").all()).toEqual([{
        payee: "Acme",
        cents: 12_500,
      }]);
    });

    it("says on Node 20 that the project needs Node 24", needs(NODE20), async () => {
      const bin = join(await bare(), "node_modules/.bin/chat-kit");
      const { stdout } = await run(NODE20, [bin, "init", "on-node-20"], { cwd: root });
      expect(stdout).toMatch(/needs Node 24 or later, and this is Node 20\./);
    });

    it("writes nothing when npm is missing", async () => {
      const args = [join(await bare(), "node_modules/.bin/chat-kit"), "init", "no-npm"];
      const { stderr } = await run(NODE24, args, { cwd: root, env: { PATH: root }, check: false });
      expect(stderr).toMatch(
        /^Cannot create a project in "no-npm": chat-kit could not be packed: .*npm.*\n$/,
      );
      expect(existsSync(join(root, "no-npm"))).toBe(false);
    });
  });

  describe("as a tarball", { concurrency: 1 }, () => {
    it("packs skills as a plugin that npm takes", async () => {
      const cwd = writeInto(join(root, "plugin"), {
        "skills/tax/SKILL.md": markdown("tax"),
        "skills/tax/ref/a.md": "",
      });
      const flags = ["--name", "@acme/tax", "--version", "1.0.0", "--out", "out"];
      await run(join(await full(), "node_modules/.bin/chat-kit"), ["skills", "pack", "skills", ...flags], {
        cwd,
      });
      const [{ filename, files }] = JSON.parse(
        (await run("npm", ["pack", "./out", "--json"], { cwd })).stdout,
      );
      expect([filename, ...files.map(({ path }) => path).sort()]).toEqual(
        [
          "acme-tax-1.0.0.tgz",
          ".claude-plugin/plugin.json",
          "package.json",
          "skills/tax/SKILL.md",
          "skills/tax/ref/a.md",
        ],
      );
    });

    it("holds the built library, its README, its changelog and its licence, and nothing else", async () => {
      const { files } = await packed();
      expect(files.filter((path) => !/^dist\/(src\/.+|\w+)\.(js|d\.ts)$/.test(path)).sort())
        .toEqual(["CHANGELOG.md", "LICENSE", "README.md", "package.json"]);
    });

    it("passes publint", async () => {
      const { stdout } = await run(process.execPath, [tool("publint"), "--strict", (await packed()).tarball]);
      expect(stdout).not.toMatch(/Errors|Warnings/);
    });

    it("has types that resolve, as an ESM package", async () => {
      const flags = ["--profile", "esm-only", "--no-definitely-typed"];
      const { stdout } = await run(process.execPath, [tool("attw"), (await packed()).tarball, ...flags]);
      for (const entry of ENTRIES) expect(stdout).toContain(`"${entry}"`);
    });
  });
});
