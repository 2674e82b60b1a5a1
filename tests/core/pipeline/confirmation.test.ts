import { describe, expect, it } from "#testing";
import { ERAS, httpClient, stdioClient } from "../../support/clients.ts";
import { ADA, count, invoices } from "../../fixtures/invoices.ts";
import { refusal } from "../../support/promises.ts";
import { bearer, post, serveKit } from "../../support/servers.ts";
import { serveEdge } from "../../support/surfaces.ts";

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

  for (const era of ERAS) {
    it(`is in the text, for a client that can't be asked: ${era}`, async () => {
      const server = await serveKit(invoices().kit);
      // Stateless legacy HTTP can't carry a question, whatever the client offers.
      const elicit = era === "modern" ? undefined : () => ({ action: "decline" as const });
      const client = await httpClient(era, server.mcp, { token: "ada", elicit });
      const { text } = (await client.callTool(settle())).content[0];
      const paid = await client.callTool(settle({ confirm_token: /confirm_token "(\w+)"/.exec(text)![1] }));
      await client.close().then(server.close);
      expect(text).toContain(`CONFIRMATION_REQUIRED: ${QUESTION} Allowed next: invoice_settle`);
      expect(paid.structuredContent.state).toBe("paid");
    });
  }
});

type Elicit = NonNullable<Parameters<typeof httpClient>[2]>["elicit"];

const overHttp =
  (start: typeof serveKit | typeof serveEdge) => async (elicit: Elicit, kit = invoices().kit) => {
    const server = await start(kit);
    const client = await httpClient("modern", server.mcp, { token: "ada", elicit });
    return { client, close: () => client.close().then(server.close) };
  };

const ASKING = {
  "modern HTTP": overHttp(serveKit),
  "an edge": overHttp(serveEdge),
  ...Object.fromEntries(ERAS.map((era) => [`stdio, ${era} client`, async (elicit: Elicit) => {
    const client = await stdioClient(era, "tests/fixtures/invoices-stdio.ts", {
      env: { TOKEN: "ada" },
      elicit,
    });
    return { client, close: () => client.close() };
  }])),
};

describe("confirmation by elicitation", () => {
  for (const [name, connect] of Object.entries(ASKING)) {
    it(`asks the person once each time, heeds a no, and ignores the model's token: ${name}`, async () => {
      const answers = ["decline", "cancel", "decline", "accept"] as const;
      const asked: string[] = [];
      const { client, close } = await connect(({ message }) => ({
        action: answers[asked.push(message) - 1],
      }));
      const confirm_token = await tokenOf();
      const asText = {
        name: "invoice_settle",
        arguments: JSON.stringify({ id: "i2", confirm_token }) as never,
      };
      const outcomes: unknown[] = [];
      try {
        for (const call of [settle({ confirm_token }), settle(), asText, settle()]) {
          outcomes.push((await client.callTool(call)).structuredContent);
        }
      } finally {
        await close();
      }
      const refused = (kind: string) => ({ error: { code: "FORBIDDEN", kind, message: expect.any(String) } });
      expect(outcomes.slice(0, 3)).toEqual([refused("declined"), refused("cancelled"), refused("declined")]);
      expect(outcomes[3]).toMatchObject({ state: "paid", version: 2 });
      expect(asked).toEqual(answers.map(() => QUESTION));
    });
  }

  it("asks again where the record changed while the person thought", async () => {
    const { kit, world } = invoices();
    const asked: string[] = [];
    const { client, close } = await ASKING["an edge"](({ message }) => {
      if (asked.push(message) === 1) world.rows.get("i2")!.view.cents = 900;
      return { action: "accept", content: {} };
    }, kit);
    await client.callTool(settle()).finally(close);
    expect([asked, count(world, "execute")]).toEqual([[QUESTION, "Send 900 to Acme?"], 1]);
  });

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
      const params = { ...settle(), _meta, requestState, inputResponses: { confirm: { action: "accept" } } };
      const { result } =
        await (await post(server.mcp, { jsonrpc: "2.0", id: 1, method: "tools/call", params }, headers))
          .json();
      expect(result.resultType).toBe("input_required");
    }
    await server.close();
    expect(count(world, "execute")).toBe(0);
  });
});
