import { describe, expect, it } from "../../support/bdd.ts";
import { NODE24, run } from "../support/programs.ts";

describe("the default ledger", () => {
  it("keeps memory flat over a million writes to different records", async () => {
    const { stdout } = await run(NODE24, ["--expose-gc", "tests/slow/support/million-writes.ts"]);
    // Four bytes kept for each write would fail this.
    expect(JSON.parse(stdout)).toBeLessThan(3_000_000);
  });
});

describe("a call", () => {
  it("leaves next to nothing for a full garbage collection", async () => {
    const { stdout } = await run(NODE24, ["tests/slow/support/short-lived-calls.ts"]);
    // One function in the old generation would keep the whole call there, which is over 1,000 bytes.
    for (const bytes of JSON.parse(stdout)) expect(bytes).toBeLessThan(300);
  });
});

describe("a bulk call", () => {
  it("keeps no copy of its arguments for each record", async () => {
    const { stdout } = await run(NODE24, ["--max-old-space-size=80", "tests/slow/support/large-bulk.ts"]);
    expect(stdout).toBe("100\n");
  });
});
