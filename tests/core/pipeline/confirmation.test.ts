import { describe, expect, it } from "#testing";
import { YES } from "../../support/clients.ts";
import { ADA, count, invoices } from "../../fixtures/invoices.ts";
import { refusal } from "../../support/promises.ts";
import { bearer, post, serveKit } from "../../support/servers.ts";

const QUESTION = "Send 200 to Acme?";
const settle = (args: object = {}) => ({ name: "invoice_settle", arguments: { id: "i2", ...args } });

async function tokenOf(kit = invoices().kit, args: object = {}) {
  const { allowed_next_actions } = await refusal(kit.call("invoice_settle", { id: "i2", ...args }, ADA));
  return allowed_next_actions![0].args.confirm_token as string;
}

describe("confirmation by token", () => {
  it("asks with one action that repeats the call, having locked and charged nothing", async () => {
    const { kit, world } = invoices({ lockTimeoutMs: 0 });
    const args = { id: "i2", memo: "May", if_version: 1, idempotency_key: "k" };
    const asked = await refusal(kit.call("invoice_settle", args, ADA));
    expect([asked.code, asked.message, world.log]).toEqual(["CONFIRMATION_REQUIRED", QUESTION, ["load"]]);
    expect(asked.allowed_next_actions).toEqual([
      { capability: "invoice_settle", title: "Settle", args: { ...args, confirm_token: expect.any(String) } },
    ]);
    // Another instance takes it: there is no shared key.
    for (const one of [kit, invoices().kit]) {
      expect((await one.call("invoice_settle", asked.allowed_next_actions![0].args, ADA)).state).toBe("paid");
    }
  });

  it("asks again when the arguments or the record have changed, but not for a field that nobody saw", async () => {
    const changes: [object, (row) => unknown, string][] = [
      [{ memo: "other" }, () => {}, "CONFIRMATION_REQUIRED"],
      [{}, (row) => row.version++, "CONFIRMATION_REQUIRED"],
      [{}, (row) => row.view.cents++, "CONFIRMATION_REQUIRED"],
      [{}, (row) => row.view.secret = "new", "paid"],
    ];
    for (const [args, change, outcome] of changes) {
      const { kit, world } = invoices();
      const confirm_token = await tokenOf(kit);
      change(world.rows.get("i2"));
      const call = kit.call("invoice_settle", { id: "i2", confirm_token, ...args }, ADA);
      expect(await call.then(({ state }) => state, ({ code }) => code)).toBe(outcome);
    }
  });
});

describe("a modern client's answer", () => {
  it("trusts no answer to a question that was never put", async () => {
    const { kit, world } = invoices();
    const server = await serveKit(kit);
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientInfo": { name: "eager", version: "1" },
      "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
    };
    const headers = {
      ...bearer("ada"),
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": "invoice_settle",
    };
    for (const requestState of [undefined, await tokenOf(kit, { memo: "another question" })]) {
      const params = { ...settle(), _meta, requestState, inputResponses: { confirm: YES } };
      const { result } =
        await (await post(server.mcp, { jsonrpc: "2.0", id: 1, method: "tools/call", params }, headers))
          .json();
      expect(result.resultType).toBe("input_required");
    }
    await server.close();
    expect(count(world, "execute")).toBe(0);
  });
});
