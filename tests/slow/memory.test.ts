import { describe, expect, it } from "../support/bdd.ts";
import { NODE24, run } from "./support/programs.ts";

describe("the default ledger", () => {
  it("keeps memory flat over a million writes to different records", async () => {
    const { stdout } = await run(NODE24, ["--expose-gc", "tests/slow/support/million-writes.ts"]);
    // Four bytes kept for each write would fail this.
    expect(JSON.parse(stdout)).toBeLessThan(3_000_000);
  });
});
