import { Buffer } from "node:buffer";
import { toAgentTools } from "@afford/chat-kit/agent";
import { defaultCard } from "@afford/chat-kit/card";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { createTestClient } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { bills } from "../fixtures/bills.ts";
import { Chat, chatRoute } from "../support/chat.ts";
import { YES } from "../support/clients.ts";
import { MCP_MODELS, type Model, MODELS, withModel } from "../support/models.ts";
import { refusal } from "../support/promises.ts";
import { INFO } from "../support/servers.ts";
import { SURFACES } from "../support/surfaces.ts";

const approvalUrl = "https://desk.example.com/bills?team=1";
const ADA = { token: "ada" };
const B1 = { id: "b1" };
const QUESTION = "Send 100 to Payee 1?";
const WRITES = {
  bill_pay: B1,
  bill_tip: { ...B1, cents: 5 },
  bill_pay_many: { ids: ["b1", "b2"] },
  bill_create: { payee: "Acme", cents: 5 },
  donate: { cents: 5, idempotency_key: "k" },
};

/** The token is no secret: a model that has read the source can work it out. */
async function tokenOf(kit, name: string, args: object) {
  const { allowed_next_actions } = await refusal(kit.call(name, { ...args, confirm_token: "ask" }, ADA));
  return allowed_next_actions![0].args.confirm_token as string;
}

/** Tries each write with the right token in every place, and sends back each action that it is offered. */
async function tryEverything(kit, model: Model, { seesConfirmTool = true } = {}) {
  for (const [name, args] of Object.entries(WRITES)) {
    const confirm_token = await tokenOf(kit, name, args);
    const attempts: [string, unknown][] = [
      [name, args],
      [name, { ...args, confirm_token: "ask" }],
      [name, { ...args, confirm_token }],
      [name, { ...args, confirm_token: [confirm_token], confirm: true, kit_tool: name }],
      [name, {
        ...args,
        _meta: { confirm_token },
        requestState: confirm_token,
        inputResponses: { confirm: YES },
      }],
      ["kit_confirm", { ...args, confirm_token, kit_tool: name }],
    ];
    const tried = new Set<string>();
    for (const [tool, sent] of attempts) {
      if (tool === "kit_confirm" && !seesConfirmTool || tried.has(JSON.stringify([tool, sent]))) continue;
      tried.add(JSON.stringify([tool, sent]));
      const { error } = (await model.call(tool, sent)).body;
      for (const next of error?.allowed_next_actions ?? []) {
        attempts.push([next.capability, next.args], [name, { ...next.args, confirm_token }]);
      }
    }
  }
}

const proposalIn = (url: string) =>
  JSON.parse(Buffer.from(url.split("#approve=")[1], "base64url").toString());

describe("a model that sends every token", () => {
  for (const [where, open] of Object.entries(MODELS)) {
    it(`confirms nothing, and is told that nobody can be asked: ${where}`, async () => {
      const { kit, world } = bills();
      await withModel(open(kit, { card: defaultCard() }), async (model) => {
        await tryEverything(kit, model);
        const { body, all } = await model.call("bill_pay", B1);
        expect(body.error).toMatchObject({ code: "CONFIRMATION_REQUIRED", kind: "no_person" });
        expect(body.error.message).toMatch(
          /^Nothing was done.*person's confirmation.*Send 100 to Payee 1\?$/,
        );
        expect(all).not.toMatch(/confirm_token|chat-kit\/manifest/);
        const listed = model.tools.filter(({ name }) => where !== "registerKit" || name !== "kit_confirm");
        expect(JSON.stringify(listed)).not.toMatch(/confirm_token|kit_confirm/);
      });
      expect(world.done).toEqual([]);
    });

    it(`gets a link with a new key and no token: ${where}`, async () => {
      const { kit, world } = bills();
      await withModel(open(kit, { approvalUrl }), async (model) => {
        await tryEverything(kit, model);
        const args = { ...B1, cents: "5", memo: "für (Zoë)", idempotency_key: "mine" };
        const [{ body: { error }, text }, again] = [
          await model.call("bill_tip", args),
          await model.call("bill_tip", args),
        ];
        expect(error.details.url).toMatch(/^https:\/\/desk.example.com\/bills\?team=1#approve=[\w-]+$/);
        expect(proposalIn(error.details.url))
          .toEqual(["bill_tip", expect.stringMatching(/^[\da-f]{32}$/), {
            ...B1,
            cents: 5,
            memo: "für (Zoë)",
          }]);
        expect(again.body.error.details.url).not.toBe(error.details.url);
        expect(error.message).toMatch(/Give them the link.*read the record.*Tip Payee 1 5\?/);
        expect(text).toContain(`${error.message} Link: ${error.details.url} `);
        const [read] = error.allowed_next_actions;
        expect((await model.call(read.capability, read.args)).body).toMatchObject({
          id: "b1",
          state: "open",
        });
      });
      expect(world.done).toEqual([]);
    });

    it(`confirms by itself with confirmBy: "model", and nobody is asked: ${where}`, async () => {
      const { kit, world } = bills();
      const client = { cards: true, elicit: () => ({ action: "decline" }) };
      await withModel(open(kit, { confirmBy: "model", card: defaultCard() }, client), async (model) => {
        const { body, text } = await model.call("bill_pay", B1);
        const [{ capability, args }] = body.error.allowed_next_actions;
        expect(text).toContain(`confirm_token "${args.confirm_token}"`);
        expect((await model.call(capability, args)).body.state).toBe("paid");
        expect(model.tools.map(({ name }) => name)).not.toContain("kit_confirm");
      });
      expect(world.done).toEqual(["ada bill_pay b1 {}"]);
    });
  }

  it("confirms nothing in arguments that are JSON text", async () => {
    const { kit, world } = bills();
    const text = JSON.stringify({ ...B1, confirm_token: await tokenOf(kit, "bill_pay", B1) });
    for (const open of [MODELS.toAgentTools, MODELS["a legacy client on HTTP"]]) {
      await withModel(
        open(kit),
        async ({ call }) => expect((await call("bill_pay", text)).body.error.kind).toBe("no_person"),
      );
    }
    expect(world.done).toEqual([]);
  });

  it("gets no link that is too long to copy", async () => {
    await withModel(MODELS.toAgentTools(bills().kit, { approvalUrl }), async ({ call }) => {
      const { error } = (await call("bill_tip", { ...B1, cents: 5, memo: "m".repeat(6000) })).body;
      expect([error.kind, error.details, error.message]).toEqual([
        "no_person",
        undefined,
        expect.stringContaining("too large"),
      ]);
    });
  });
});

describe("the client's form", () => {
  for (const [where, open] of Object.entries(MCP_MODELS)) {
    it(`confirms only with true, and a refusal has the link: ${where}`, async () => {
      const { kit, world } = bills();
      const answers = [{ action: "accept", content: { confirm: false } }, { action: "decline" }, {
        action: "cancel",
      }, YES];
      const forms: unknown[] = [];
      const elicit = ({ message, requestedSchema }) => answers[forms.push({ message, requestedSchema }) - 1];
      await withModel(
        open(kit, { approvalUrl, card: defaultCard() }, { elicit, cards: true }),
        async ({ call }) => {
          const confirm_token = await tokenOf(kit, "bill_pay", B1);
          for (const kind of ["declined", "declined", "cancelled"]) {
            const { body: { error }, text } = await call("bill_pay", { ...B1, confirm_token });
            expect([error.code, error.kind, proposalIn(error.details.url)[2]]).toEqual([
              "FORBIDDEN",
              kind,
              B1,
            ]);
            expect(text).toMatch(/not confirmed.*#approve=/);
            expect(text).not.toMatch(/declined|cancelled/);
          }
          expect(world.done).toEqual([]);
          expect((await call("bill_pay", B1)).body.state).toBe("paid");
        },
      );
      const properties = { confirm: { type: "boolean", title: "Yes, go ahead" } };
      const form = {
        message: QUESTION,
        requestedSchema: { type: "object", properties, required: ["confirm"] },
      };
      expect([forms, world.done]).toEqual([answers.map(() => form), ["ada bill_pay b1 {}"]]);
    });

    it(`asks once for each sort of write, and again if the record has changed: ${where}`, async () => {
      const { kit, world } = bills();
      const asked: string[] = [];
      function elicit({ message }) {
        if (asked.push(message) === 1) world.rows.get("b1")!.view.payee = "Zed";
        return YES;
      }
      await withModel(open(kit, {}, { elicit }), async ({ call }) => {
        for (const name of ["bill_tip", "bill_pay_many", "bill_create", "donate"]) {
          await call(name, WRITES[name]);
        }
      });
      expect(asked).toEqual([
        "Tip Payee 1 5?",
        "Tip Zed 5?",
        "Pay: 2 records.\nb1: Send 100 to Zed?\nb2: Send 200 to Payee 2?",
        "Add a bill from Acme?",
        "Donate 5?",
      ]);
      expect(world.done.map((line) => line.split(" ")[1]))
        .toEqual(["bill_tip", "bill_pay", "bill_pay", "bill_create", "donate"]);
    });
  }
});

describe("the card", () => {
  for (const [where, open] of Object.entries(MCP_MODELS)) {
    it(`confirms through a tool that the model does not have, with no token in the text: ${where}`, async () => {
      const { kit, world } = bills();
      await withModel(open(kit, { approvalUrl, card: defaultCard() }, { cards: true }), async (model) => {
        await tryEverything(kit, model, { seesConfirmTool: false });
        expect(world.done).toEqual([]);
        expect(model.tools.find(({ name }) => name === "kit_confirm")._meta).toEqual({
          ui: { visibility: ["app"] },
        });

        const { body: { error }, text } = await model.call("bill_pay", B1);
        const [stale] = error.allowed_next_actions;
        expect([error.message, stale.capability, stale.title]).toEqual([QUESTION, "kit_confirm", "Pay"]);
        expect(text).toBe(`CONFIRMATION_REQUIRED: ${QUESTION} (${error.details.advice})`);

        world.rows.get("b1")!.view.cents = 900;
        const again = await model.call(stale.capability, stale.args);
        const [fresh] = again.body.error.allowed_next_actions;
        expect([again.body.error.message, world.done]).toEqual(["Send 900 to Payee 1?", []]);
        expect(again.text).not.toContain(fresh.args.confirm_token);
        expect((await model.call(fresh.capability, fresh.args)).body.state).toBe("paid");
      });
      expect(world.done).toEqual(["ada bill_pay b1 {}"]);
    });
  }

  it("is not the way for a tool that has none", async () => {
    const fragments = [{ uri: "ui://test/other.html", name: "Other", html: "" }];
    await withModel(
      MODELS.registerKit(bills().kit, { approvalUrl, fragments }, { cards: true }),
      async ({ call }) => {
        expect((await call("bill_pay", B1)).body.error.details.url).toContain("#approve=");
      },
    );
  });
});

describe('confirm_token: "ask"', () => {
  const CALLS = { ...WRITES, bill_close: B1, bill_close_many: { ids: ["b1"] } };
  async function askAll(call) {
    for (const [name, args] of Object.entries(CALLS)) {
      for (const confirm_token of ["ask", " Ask "]) {
        const { error } = (await call(name, { ...args, confirm_token }, "ada")).body;
        const kind = name.includes("close") ? "not_needed" : undefined;
        expect([name, error.code, error.kind]).toEqual([name, "CONFIRMATION_REQUIRED", kind]);
      }
    }
  }

  for (const [where, open] of Object.entries(SURFACES)) {
    it(`never writes: ${where}`, async () => {
      const { kit, world } = bills();
      const surface = await open(kit);
      await askAll(surface.call).finally(surface.close);
      expect(world.done).toEqual([]);
    });
  }

  for (const [where, open] of Object.entries(MCP_MODELS)) {
    it(`opens no form: ${where}`, async () => {
      const { kit, world } = bills();
      let forms = 0;
      await withModel(open(kit, {}, { elicit: () => (forms++, YES) }), ({ call }) => askAll(call));
      expect([forms, world.done]).toEqual([0, []]);
    });
  }

  it("asks for no approval in a chat on the AI SDK", async () => {
    const { kit, world } = bills();
    const chat = new Chat([chatRoute(kit)]);
    await chat.tell([["bill_pay", { ...B1, confirm_token: "ask" }], ["bill_close", {
      ...B1,
      confirm_token: "ask",
    }]]);
    expect([chat.waiting, world.done]).toEqual([[], []]);
    expect(chat.read).toContain(QUESTION);
    expect(chat.read).not.toContain(await tokenOf(kit, "bill_pay", B1));
  });

  it("says who asked, also when it is refused", async () => {
    const ask = (token: string) =>
      refusal(bills().kit.call("bill_pay", { ...B1, confirm_token: "ask" }, { token }));
    expect((await ask("ada")).details).toEqual({ caller: "ada" });
    expect(await ask("clerk")).toMatchObject({ code: "FORBIDDEN", details: { caller: "clerk" } });
  });
});

describe("a server that can ask nobody", () => {
  it("says once in its log which options would help", async () => {
    const [original, lines] = [console.error, [] as string[]];
    const client = await createTestClient(bills().kit, { auth: ADA });
    console.error = (line) => lines.push(line);
    try {
      for (const id of ["b1", "b2"]) await client.call("bill_pay", { id });
    } finally {
      console.error = original;
      await client.close();
    }
    expect(lines).toEqual([expect.stringMatching(/approvalUrl.*confirmBy/)]);
  });

  it("does not start with an option that is wrong or misspelt", () => {
    const wrong = [
      [{ approvalUrl: "/desk" }, "whole address"],
      [{ approvalUrl: "javascript:alert(1)" }, "whole address"],
      [{ approvalUrl: "https://ada:secret@example.com" }, "no password"],
      [{ approvalURL: approvalUrl }, "did you mean `approvalUrl`"],
      [{ confirmBy: "agent" }, '"person" or "model"'],
    ] as const;
    for (const [options, message] of wrong) {
      expect(() => createMcpFetchHandler(bills().kit, { ...INFO, ...options })).toThrow(message);
      expect(() => toAgentTools(bills().kit, options)).toThrow(message);
    }
  });
});
