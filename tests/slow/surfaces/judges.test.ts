import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { startServer } from "../../support/processes.ts";
import { run, tool } from "../support/programs.ts";

// The other scenarios call tools and prompts that only the suite's own sample server has.
const SCENARIOS = {
  "2025-11-25": ["server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"],
  "2026-07-28": [
    "tools-list",
    "resources-list",
    "dns-rebinding-protection",
    "sep-2164-resource-not-found",
    "http-header-validation",
  ],
};

describe("the expenses example", { concurrency: 2 }, () => {
  let server: Awaited<ReturnType<typeof startServer>>;
  let home: string;
  beforeAll(async () => {
    home = await mkdtemp(join(tmpdir(), "chat-kit-judges-"));
    server = await startServer("examples/expenses/server.ts", { EXPENSES_USER: "manager" });
  });
  afterAll(() => Promise.all([server?.stop(), rm(home, { recursive: true })]));

  // Both programs keep files in the working or the home folder.
  const judge = (name: string, args: string[]) =>
    run(process.execPath, [tool(name), ...args], { cwd: home, env: { HOME: home } });

  for (const [version, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) {
      it(`passes the conformance scenario ${scenario} of ${version}`, async () => {
        const choice = ["--scenario", scenario, "--spec-version", version];
        const { stdout } = await judge("conformance", ["server", "--url", `${server.url}/mcp`, ...choice]);
        expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
      });
    }
  }

  for (const era of ["legacy", "modern"]) {
    it(`lists tools in which the Inspector's strict check finds nothing, as a ${era} client`, async () => {
      const check = ["--protocol-era", era, "--method", "tools/list", "--strict"];
      const { stdout, stderr } = await judge("mcp-inspector", ["--cli", `${server.url}/mcp`, ...check]);
      expect(JSON.parse(stdout).tools.map(({ name }) => name)).toContain("expense_pay");
      expect(stderr).toBe("");
    });
  }
});
