import { Buffer } from "node:buffer";
import { describe, expect, it } from "#testing";
import { start } from "../../support/processes.ts";
import { pressCtrlC } from "../../support/cli-session.ts";

const shop = (...args: string[]) => start("tests/fixtures/shop-cli.ts", { args });

async function interrupted(then: string) {
  const child = shop("job", "run", "--then", then);
  await child.until("stderr", /Waiting/);
  pressCtrlC(child);
  return child;
}

describe("the command line as a process", () => {
  it("--output - gives all of a large file's bytes to a pipe, and the rest to stderr", async () => {
    const size = 1_000_000;
    const child = shop("files", "--names", "a", "--size", String(size), "-o", "-");
    child.process.stdout.setEncoding("latin1");
    expect(await child.exited).toBe(0);
    const expected = Uint8Array.from({ length: size }, (_, at) => at);
    expect(Buffer.from(child.output.stdout, "latin1").equals(expected)).toBe(true);
    expect(child.output.stderr).toBe("files\n  1\n");
  });

  it("a closed stdout is no error", async () => {
    const child = shop("files", "--names", "a", "--size", "1000000", "--json");
    child.process.stdout.destroy();
    expect([await child.exited, child.output.stderr]).toEqual([0, ""]);
  });

  it("a closed stderr never fails a write that reports progress", async () => {
    const child = shop("job", "run", "--reports", JSON.stringify(Array(20).fill({ message: "Working" })));
    child.process.stderr.destroy();
    expect([await child.exited, child.output.stdout]).toEqual([0, "job_run\n  done\n"]);
  });

  it("Ctrl-C tells execute, and a call that stops exits with 130", async () => {
    const child = await interrupted("stop");
    expect(await child.exited).toBe(130);
    expect(child.output.stderr).toContain("UNAVAILABLE: Stopped");
  });

  it("a write that finishes after Ctrl-C is reported as the success that it is", async () => {
    const child = await interrupted("finish");
    expect([await child.exited, child.output.stdout]).toEqual([0, "job_run\n  finished\n"]);
  });

  it("a second Ctrl-C ends the process", async () => {
    const child = await interrupted("hang");
    await child.until("stderr", /Ctrl-C again/);
    pressCtrlC(child);
    expect(await child.exited ?? child.process.signalCode).toMatch(/SIGINT/);
  });
});
