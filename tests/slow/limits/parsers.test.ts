import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { NODE24 } from "../support/programs.ts";

describe("the parsers", () => {
  // Each takes a second or two. At these sizes a quadratic parser takes minutes.
  for (const target of ["stdio", "body", "query", "path", "headers", "flags", "card"]) {
    it(`answer long and broken input in bounded time and memory: ${target}`, async () => {
      const args = ["--max-old-space-size=256", inRepo("tests/slow/support/fuzz-parsers.ts"), target];
      const { stdout } = await promisify(execFile)(NODE24, args, { timeout: 60_000, killSignal: "SIGKILL" });
      expect(stdout).toContain("survived");
    });
  }
});
