import { describe, expect, it } from "#testing";
import { stdioClient } from "../support/clients.ts";
import { start } from "../support/processes.ts";

describe("the examples of integrations", () => {
  it("approve an expense over tRPC, and are refused another", async () => {
    const demo = start("examples/trpc/demo.ts");
    expect([await demo.exited, demo.output.stdout]).toEqual([
      0,
      "Train to the workshop: approved\nTeam dinner: FORBIDDEN, Nobody reviews their own expense\n",
    ]);
  });

  it("serve the chosen operations of a REST API as tools", async () => {
    const client = await stdioClient("modern", "examples/rest-api/stdio.ts");
    try {
      expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["list_notes", "add_note"]);
      await client.callTool({ name: "add_note", arguments: { text: "Buy milk" } });
      expect((await client.callTool({ name: "list_notes" })).structuredContent.data).toEqual([{
        id: 1,
        text: "Buy milk",
      }]);
    } finally {
      await client.close();
    }
  });
});
