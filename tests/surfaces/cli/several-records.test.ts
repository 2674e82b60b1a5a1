import { describe, expect, it } from "#testing";
import { createParcels } from "../../fixtures/parcels.ts";
import { CONTROL } from "../../fixtures/shop.ts";
import { argvOf, nextCommands, useSession } from "../../support/cli-session.ts";

describe("a command line for several records", () => {
  const { run } = useSession("a remote kit", createParcels);

  it("says how many records match", async () => {
    expect((await run("parcel", "list")).stdout).toContain("\nShowing 3 of 57\n");
  });

  it("says why a transition is blocked, and gives links as commands", async () => {
    const { stdout } = await run("parcel", "get", "p2");
    expect(stdout).toMatch(
      /\nBlocked:\n {2}Insure: Too heavy .*\n\nRelated:\n {2}shop parcel get p3\n\nNext:/,
    );
    expect(stdout).not.toMatch(CONTROL);
  });

  it("prints each refusal of a bulk call, and exits with 1", async () => {
    const offered = nextCommands((await run("parcel", "list")).stdout).find((line) => /send_many/.test(line));
    const { code, stdout } = await run(...argvOf(offered!));
    expect(stdout).toMatch(
      /^1 done, 1 refused\n\nid .*\np1 +sent .*\n\nRefused:\n {2}p2: FORBIDDEN: No address/,
    );
    expect(stdout).not.toMatch(CONTROL);
    expect(code).toBe(1);
  });

  it("exits with 1 when every record is refused, with --json too", async () => {
    const argv = ["parcel", "send_many", "--ids", "p2", "--ids", "p9"];
    expect((await run(...argv)).stdout).toMatch(/^0 done, 2 refused\n\nRefused:\n.*\n {2}p9: NOT_FOUND/);
    const { code, stdout } = await run(...argv, "--json");
    expect([code, JSON.parse(stdout).refused.length]).toEqual([1, 2]);
  });

  it("exits with 0 when none is refused", async () => {
    const { code, stdout } = await run("parcel", "forget_many", "--ids", "p3");
    expect(stdout).toMatch(/^1 done, 0 refused\n\nid .*\np3 +removed/);
    expect(code).toBe(0);
  });
});
