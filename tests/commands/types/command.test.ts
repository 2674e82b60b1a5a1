// tests/slow/commands/printed-types.test.ts has the compiler judge what is printed.
import { describe, expect, it } from "#testing";
import { kit } from "../../fixtures/every-kind.ts";
import { start } from "../../support/processes.ts";
import { serveKit } from "../../support/servers.ts";

async function types(args: string[], token: string) {
  const child = start("src/commands/bin.ts", { args: ["types", ...args], env: { CHAT_KIT_TOKEN: token } });
  return { code: await child.exited, ...child.output };
}

describe("chat-kit types", () => {
  it("prints what the caller in CHAT_KIT_TOKEN may see, and nothing when it is refused", async () => {
    const { api, close } = await serveKit(kit);
    const [clerk, nobody] = await Promise.all([types([api], "clerk"), types([api], "")]).finally(close);
    expect([clerk.code, clerk.stderr]).toEqual([0, ""]);
    expect(clerk.stdout).toContain("export type Api = ");
    expect(clerk.stdout).toContain('result: kit.Envelope<TicketData, "open" | "done">;');
    expect(clerk.stdout).toContain("What it is about");
    expect(clerk.stdout).not.toContain('"plan"');
    expect([nobody.code, nobody.stdout]).toEqual([1, ""]);
    expect(nobody.stderr).toMatch(/^UNAUTHENTICATED: .*CHAT_KIT_TOKEN.*\n$/);
  });

  it("prints its usage when the address is missing", async () => {
    const { code, stdout, stderr } = await types([], "");
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toContain("Usage: chat-kit types [options] <baseUrl>");
  });
});
