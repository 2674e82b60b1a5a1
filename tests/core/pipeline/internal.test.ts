import { describe, expect, it } from "#testing";
import { actingAs, helpOf, manifestOf } from "@afford/chat-kit";
import { toAgentTools, toAiSdkTools } from "@afford/chat-kit/agent";
import { openApiOf } from "@afford/chat-kit/http";
import { createTestClient } from "@afford/chat-kit/testing";
import { store } from "../../fixtures/store.ts";
import { start } from "../../support/processes.ts";
import { refusal } from "../../support/promises.ts";
import { serveKit } from "../../support/servers.ts";
import { serveEdge, SURFACES } from "../../support/surfaces.ts";

describe("an internal capability", () => {
  for (const [name, open] of Object.entries(SURFACES).filter(([name]) => !name.endsWith("tools"))) {
    it(`answers as one that does not exist, and is in no next action: ${name}`, async () => {
      const { kit, world } = store();
      const surface = await open(kit);
      const answers = [];
      for (
        const called of ["order_capture", "order_captur", "order_get", "order_list", "order_ship", "hint"]
      ) {
        answers.push(await surface.call(called, { id: "o3" }, "ada"));
      }
      await surface.close();
      expect([answers[0].body.error.code, world.log]).toEqual(["NOT_FOUND", []]);
      expect(JSON.stringify(answers.slice(1))).not.toContain("capture");
    });
  }

  it("is in no list, manifest, document, help or grouped tool", async () => {
    const { kit } = store();
    const client = await createTestClient(kit, { tools: "grouped" });
    const seen = [
      manifestOf(kit),
      await kit.listFor(undefined),
      kit.get("order_capture"),
      helpOf(kit),
      openApiOf(kit, { title: "", version: "" }),
      Object.keys(toAiSdkTools(kit)),
      toAgentTools(kit).map(({ name }) => name),
      await client.mcp.listTools(),
      await client.call("order", { action: "help" }),
    ];
    const refused = [
      await client.call("order", { action: "capture", id: "o3" }),
      await client.call("order_capture", { id: "o3" }),
    ];
    await client.close();
    expect(JSON.stringify(seen)).not.toMatch(/capture|stock_take/i);
    expect(refused.map(({ isError }) => isError)).toEqual([true, true]);
  });

  it("is no command of the command line", async () => {
    const server = await serveKit(store().kit);
    const cli = start("src/commands/bin.ts", { args: [server.api, "order", "capture", "o3"] });
    expect([await cli.exited.finally(server.close), cli.output.stderr]).toEqual([
      2,
      expect.stringContaining("unknown command"),
    ]);
  });
});

describe("actingAs", () => {
  it("reaches internal and hidden capabilities with no sign-in or scope, also through a wrapper", async () => {
    const { kit, world } = store({
      options: { principal: () => null, visible: () => false },
      ship: { scopes: ["ship"] },
    });
    const provider = actingAs({ ...kit }, "provider");
    const capture = () => provider.call("order_capture", { id: "o3" }, { idempotencyKey: "evt" });
    expect([(await capture()).state, (await capture()).replayed]).toEqual(["paid", true]);
    await provider.call("order_ship", { id: "o3" });
    expect(world.log).toEqual([
      "order_capture o3",
      "charge order_capture",
      "order_ship o3",
      "charge order_ship",
    ]);
    expect(world.events[0].caller).toBe("provider");
  });

  it("is held to every other step", async () => {
    const { kit } = store();
    const codeOf = async (user: string, name: string, args: object) =>
      (await refusal(actingAs(kit, user).call(name, args))).code;
    expect(await codeOf("clerk", "order_ship", { id: "o1" })).toBe("FORBIDDEN");
    expect(await codeOf("guest", "stock_take", { id: "tea" })).toBe("NOT_FOUND");
    expect(await codeOf("ada", "stock_take", { id: "tea" })).toBe("CONFIRMATION_REQUIRED");
    expect(await codeOf("ada", "order_capture", { id: "o1" })).toBe("ILLEGAL_TRANSITION");
  });

  it("throws on a remote kit, or with no principal", async () => {
    const { remote, close } = await serveEdge(store().kit);
    await close();
    expect(() => actingAs(remote, "ada")).toThrow("on a remote kit");
    expect(() => actingAs(store().kit, undefined)).toThrow("needs a principal");
  });
});
