import { describe, expect, it } from "../../support/bdd.ts";
import { NODE24, run } from "../support/programs.ts";

describe("costly OpenAPI documents and arguments", () => {
  // The work takes seconds. Any cost that grew faster than the input would take hours, or the heap.
  it("are loaded and sent within a heap of 256 MB", { timeout: 120_000 }, async () => {
    const { stdout } = await run(NODE24, [
      "--max-old-space-size=256",
      "tests/slow/support/costly-documents.ts",
    ]);
    expect(stdout).toMatch(/linked schemas: \d+ ms.*done\n$/s);
  });
});
