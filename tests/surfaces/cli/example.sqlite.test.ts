import { describe, expect, it } from "#testing";
import { start } from "../../support/processes.ts";

async function expenses(user: string, ...args: string[]) {
  const child = start("examples/expenses/cli.ts", { args, env: { EXPENSES_USER: user, EXPENSES_DB: "" } });
  return { code: await child.exited, ...child.output };
}

describe("the example's command line", () => {
  it("pays for a manager, and refuses anyone else", async () => {
    const [manager, engineer] = await Promise.all(
      ["manager", "engineer"].map((user) => expenses(user, "expense", "pay", "e4", "--yes")),
    );
    expect([manager.code, engineer.code]).toEqual([0, 1]);
    expect(manager.stdout).toMatch(/^expense e4 is paid/);
    expect(engineer.stderr).toContain("FORBIDDEN: Only a manager");
  });

  it("exports CSV to a pipe, with progress on stderr", async () => {
    const { stdout, stderr } = await expenses("manager", "expense", "export", "--output", "-");
    expect(stdout.trimEnd().split("\r\n")).toHaveLength(8);
    expect(stderr).toContain("Exported 7 expenses");
  });
});
