import { describe, expect, it } from "#testing";
import { toAgentTools, toAiSdkAgent } from "@afford/chat-kit/agent";
import { defaultCard } from "@afford/chat-kit/card";
import { expectList } from "@afford/chat-kit/testing";
import { store } from "../fixtures/store.ts";
import { ERAS, httpClient } from "../support/clients.ts";
import { serveKit } from "../support/servers.ts";

const ids = ["o3", "o9"];
const BODY = {
  resource: "order",
  items: [],
  refused: [{ id: "o3", error: { code: "ILLEGAL_TRANSITION" } }, { id: "o9", error: { code: "NOT_FOUND" } }],
};

describe("a bulk call in which every record is refused", () => {
  for (const era of ERAS) {
    for (const tools of ["flat", "grouped"] as const) {
      it(`is an error with the same body, unlike one that changes a record: ${era} client, ${tools} tools`, async () => {
        const toolResult = () => [{ type: "text" as const, text: "Shipped!" }];
        const server = await serveKit(store().kit, { tools, toolResult });
        const client = await httpClient(era, server.mcp, { token: "ada" });
        const ship = (ids: string[]) =>
          client.callTool(
            tools === "flat"
              ? { name: "order_ship_many", arguments: { ids } }
              : { name: "order", arguments: { action: "ship_many", ids } },
          );
        try {
          const result = await ship(ids);
          expect(result).toMatchObject({ isError: true, structuredContent: BODY });
          expect(expectList(result)).toMatchObject(BODY);
          expect(result.content[0].text).toContain('{"id":"o9","error":{"code":"NOT_FOUND"');
          expect((await ship([...ids, "o1"])).isError).toBeFalsy();
        } finally {
          await client.close();
          await server.close();
        }
      });
    }
  }

  it("is a refusal to an agent, with the envelope and the first record's error", async () => {
    const tool = toAgentTools(store().kit).find(({ name }) => name === "order_ship_many")!;
    expect(await tool.execute({ ids }, { ctx: {}, toolUseId: "1" })).toMatchObject({
      success: false,
      error: "ILLEGAL_TRANSITION",
      message: expect.stringContaining("NOT_FOUND"),
      data: { ...BODY, error: { code: "ILLEGAL_TRANSITION" } },
    });
  });

  it("gives an agent's card the envelope and the schemas to draw it", async () => {
    const { tools } = await toAiSdkAgent(store().kit, { auth: { token: "ada" }, card: defaultCard() });
    const output = await tools.order_ship_many.execute({ ids }, { toolCallId: "1" });
    expect(tools.order_ship_many.toModelOutput({ output }).type).toBe("error-text");
    expect(output).toMatchObject({ isError: true, structuredContent: BODY });
    expect(output.structuredContent.error).toBeUndefined();
    expect(output._meta["chat-kit/manifest"].capabilities[0].name).toBe("order_ship_many");
  });
});
