import { describe, expect, it } from "#testing";
import { start } from "../../support/processes.ts";

async function run(...args: string[]) {
  const { exited, output } = start("tests/fixtures/notes-cli.ts", { args });
  return { code: await exited, text: output.stdout + output.stderr };
}

describe("the command line", () => {
  it("enforces scopes, and onCall hears of the refusal", async () => {
    const { code, text } = await run("note", "finish", "n1");
    expect(code).toBe(1);
    expect(text).toContain("needs the scope notes:write and notes:finish");
    expect(JSON.parse(/^\{"callId".*/m.exec(text)![0])).toMatchObject({
      surface: "cli",
      code: "FORBIDDEN",
      caller: "ada",
    });
  });

  it("keeps what visible hides out of its help", async () => {
    const { text } = await run("note", "--help");
    expect(text).toContain("finish");
    expect(text).not.toContain("shred");
  });
});
