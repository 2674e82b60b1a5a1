import { sqliteFiles } from "../../support/databases.ts";
import { afterAll, describe, expect, it } from "../../support/bdd.ts";
import { BUN, needs, NODE24, run, tool } from "../support/programs.ts";

describe("the SQLite ledger on other drivers", { timeout: 120_000 }, () => {
  const files = sqliteFiles();
  afterAll(() => files.remove());

  for (const [driver, runtime] of [["better-sqlite3", NODE24], ["bun:sqlite", BUN]]) {
    it(`keeps the contract on ${driver}, and waits for transactions`, needs(runtime), async () => {
      const { stdout } = await run(runtime, ["tests/slow/support/sqlite-driver.ts", driver, files.path()]);
      expect(stdout).toBe("contract\nrollback\nlocked file\n");
    });
  }

  it("takes the types of both drivers", async () => {
    const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node".split(
      " ",
    );
    await run(tool("tsc"), [...flags, "tests/slow/support/sqlite-driver-types.ts"]);
  });
});
