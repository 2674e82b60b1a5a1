import { describe, expect, it } from "../../support/bdd.ts";
import { NODE24, run } from "../support/programs.ts";

describe("large and mangled arguments", () => {
  // The work takes seconds. Any cost that grew faster than the input would take many minutes, or the heap.
  it(
    "are answered within a heap of 256 MB, and never with an internal error",
    { timeout: 120_000 },
    async () => {
      const { stdout } = await run(NODE24, [
        "--max-old-space-size=256",
        "tests/slow/support/costly-inputs.ts",
        "150",
      ]);
      expect(stdout).toContain("a long key over many items: ok");
      expect(stdout).toMatch(/done\n$/);
    },
  );
});
