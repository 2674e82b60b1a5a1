// The two ways in which a Deno project gets chat-kit: from JSR, which is a mock here, and from a clone.
import { mkdtempSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connectKit } from "@afford/chat-kit/remote";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createDesk } from "../../fixtures/desk.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient } from "../../support/clients.ts";
import { writeInto } from "../../support/folders.ts";
import { environment } from "../../support/processes.ts";
import { serveKit } from "../../support/servers.ts";
import { installNpmTarball, npmDependencies, startMockJsr } from "../support/mock-jsr.ts";
import { copyWorkingTree, PACKAGE, README_SERVER } from "../support/packages.ts";
import { DENO, launch, needs, NODE24, run } from "../support/programs.ts";

const FROM_JSR = `jsr:${PACKAGE.name}@${PACKAGE.version}`;
const ZOD = `npm:zod@${PACKAGE.devDependencies.zod}`;

const IMPORT_EACH_ENTRY = Object.keys(PACKAGE.exports).filter((path) => path !== "./package.json")
  .map((path) => `import "${PACKAGE.name}${path.slice(1)}";\n`).join("") + `console.log("ok");`;

const EXPRESS_SERVER = `
import { createKit, initKit } from "@afford/chat-kit";
import { kitRouter } from "@afford/chat-kit/express";
import express from "express";
import { z } from "zod";

const greet = initKit().defineCapability({
  name: "greet",
  title: "Greet",
  view: z.object({ text: z.string() }),
  execute: () => ({ data: { text: "hello" } }),
});
const kit = createKit({ capabilities: [greet], principal: () => "me" });
const server = express().use(kitRouter(kit, { name: "greeter", version: "1.0.0" }))
  .listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));
`;

describe("on Deno", needs(DENO), () => {
  let root: string, jsr: Awaited<ReturnType<typeof startMockJsr>>;
  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), "chat-kit-deno-"));
    jsr = await startMockJsr(join(root, "registry"));
    await copyWorkingTree(join(root, "chat-kit"));
  });
  afterAll(() => (jsr?.close(), rm(root, { recursive: true })));

  const deno = (cwd: string, args: string[], check = true) => run(DENO, args, { cwd, env: jsr.env, check });

  async function expectReadmeServer(cwd: string) {
    const args = ["run", "-q", "--no-prompt", "server.ts"];
    const client = new Client({ name: "test", version: "1.0.0" });
    try {
      await client.connect(new StdioClientTransport({ command: DENO, args, cwd, env: environment(jsr.env) }));
      const result = await client.callTool({ name: "invoice_get", arguments: { id: "i1" } });
      expect(result.structuredContent).toMatchObject({ resource: "invoice", id: "i1", state: "open" });
    } finally {
      await client.close();
    }
  }

  async function expectEachEntry(cwd: string) {
    // The guide to Express has this step. Without it, Deno itself hangs in about one run of five on a busy machine.
    await deno(cwd, ["cache", "entries.ts"]);
    expect((await deno(cwd, ["run", "--allow-env", "entries.ts"])).stdout).toBe("ok\n");
  }

  // Nothing is published yet, so these tests can only get the clone.
  describe("a project that links a clone", () => {
    let cwd: string;
    beforeAll(async () => {
      cwd = writeInto(join(root, "linked"), {
        "server.ts": README_SERVER,
        "entries.ts": IMPORT_EACH_ENTRY,
      });
      await deno(cwd, ["link", "../chat-kit"]);
      await deno(cwd, ["add", ZOD]);
    });

    it("imports each entry", () => expectEachEntry(cwd));
    it("serves the README's first sample, with no permission", () => expectReadmeServer(cwd));
    it("passes the type check", () => deno(cwd, ["check", "server.ts"]));
  });

  describe("the package that deno publish sends to JSR", () => {
    let cwd: string;
    beforeAll(async () => {
      // CI checks the types in its dry run.
      await deno(join(root, "chat-kit"), ["publish", "--token", "dummy", "--no-provenance", "--no-check"]);
      cwd = writeInto(join(root, "from-jsr"), {
        "deno.json": "{}",
        "server.ts": README_SERVER,
        "entries.ts": IMPORT_EACH_ENTRY,
        "express.js": EXPRESS_SERVER,
      });
      await deno(cwd, ["add", FROM_JSR, ZOD, "npm:express@5.0.0"]);
    });

    async function expectProject(folder: string) {
      const { dependencies, devDependencies } = JSON.parse(
        await readFile(join(folder, "package.json"), "utf8"),
      );
      expect(dependencies).toMatchObject({
        [PACKAGE.name]: PACKAGE.version,
        zod: PACKAGE.devDependencies.zod,
      });
      expect(devDependencies.typescript).toBe(PACKAGE.devDependencies.typescript);
      expect(await readdir(join(folder, "src"))).toContain("invoice.ts");
    }

    it("lets a project import each entry", () => expectEachEntry(cwd));
    it("serves the README's first sample, with no permission", () => expectReadmeServer(cwd));

    it("serves MCP and the HTTP API on the project's Express", async (t) => {
      const server = await launch(DENO, ["run", "-q", "-A", "express.js"], jsr.env, cwd);
      t.after(server.close);
      const remote = await connectKit({ baseUrl: `${server.url}/api/kit` });
      expect((await remote.call("greet", {})).data).toEqual({ text: "hello" });
      const client = await httpClient("modern", `${server.url}/mcp`);
      const result = await client.callTool({ name: "greet" }).finally(() => client.close());
      expect(result.structuredContent.data).toEqual({ text: "hello" });
    });

    it("asks for the newest major version of each peer, and not for its newest release", async () => {
      const { "json-schema-to-typescript": _, ...peers } = PACKAGE.peerDependencies;
      const ranges = Object.entries<string>(peers).map(([name, all]) => [name, all.split(" || ").at(-1)]);
      expect(npmDependencies(jsr.files)).toMatchObject(Object.fromEntries(ranges));
      const { npm } = JSON.parse(await readFile(join(cwd, "deno.lock"), "utf8"));
      expect(Object.keys(npm).filter((name) => name.startsWith("express@"))).toEqual(["express@5.0.0"]);
    });

    it("says how to add the package that chat-kit types needs, and then prints the types", async (t) => {
      const server = await serveKit(createDesk().kit);
      t.after(() => server.close());
      const types = ["run", "-q", "-A", `${FROM_JSR}/bin`, "types", server.api];
      expect((await deno(cwd, types, false)).stderr).toBe(
        "chat-kit types needs another package. Install it beside chat-kit: deno add npm:json-schema-to-typescript\n",
      );
      await deno(cwd, ["add", "npm:json-schema-to-typescript"]);
      expect((await deno(cwd, types)).stdout).toContain("export interface MeasureInput");
    });

    it("writes a project with chat-kit init", async () => {
      await deno(cwd, ["run", "-A", `${FROM_JSR}/bin`, "init", "shop"]);
      await expectProject(join(cwd, "shop"));
    });

    describe("as JSR's npm tarball", () => {
      let bin: string;
      beforeAll(() => {
        bin = join(installNpmTarball(join(root, "from-npm"), jsr.files), "src/commands/bin.js");
      });

      it("writes a project with chat-kit init", async () => {
        await run(NODE24, [bin, "init", "shop"], { cwd: root });
        await expectProject(join(root, "shop"));
      });

      it("names the package that chat-kit types needs", async () => {
        const { stderr } = await run(NODE24, [bin, "types", "--help"], { cwd: root, check: false });
        expect(stderr).toMatch(/: npm install json-schema-to-typescript\n$/);
      });
    });
  });
});
