import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { ChatKitError, createKit, defineCapability, withJsonSchema } from "@afford/chat-kit";
import { describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";

describe("a separately bundled copy of the library", () => {
  it("has errors and declarations that this copy takes for its own", async () => {
    const folder = mkdtempSync(`${tmpdir()}/chat-kit-`);
    const bundle = ["mod.ts", "--bundle", "--minify", "--format=esm", `--outfile=${folder}/copy.mjs`];
    execFileSync(inRepo(".ci/runtimes/node_modules/.bin/esbuild"), bundle, {
      cwd: inRepo("."),
      stdio: "ignore",
    });
    const copy = await import(`${folder}/copy.mjs`).finally(() => rmSync(folder, { recursive: true }));

    const foreign = new copy.ChatKitError("RATE_LIMITED", "Slow down", { details: { seconds: 3 } });
    expect(foreign instanceof ChatKitError).toBe(false);
    expect([ChatKitError.is(foreign), copy.ChatKitError.is(new ChatKitError("CONFLICT", ""))]).toEqual([
      true,
      true,
    ]);

    const view = withJsonSchema({
      "~standard": { version: 1, vendor: "test", validate: (value) => ({ value }) },
    }, {});
    for (const define of [defineCapability, copy.defineCapability]) {
      const slow = define({ name: "slow", title: "Slow", view, execute: () => Promise.reject(foreign) });
      const kit = createKit({ capabilities: [slow], ctx: {}, principal: () => "me" });
      await expect(kit.call("slow", {})).rejects.toMatchObject({
        code: "RATE_LIMITED",
        details: { seconds: 3 },
      });
    }
  });
});
