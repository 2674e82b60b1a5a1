import { describe, expect, it } from "#testing";
import { toAiSdkAgent } from "@afford/chat-kit/agent";
import { defaultCard } from "@afford/chat-kit/card";
import { connectKit } from "@afford/chat-kit/remote";
import { generateText } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { ADA, invoices } from "../../fixtures/invoices.ts";
import { store } from "../../fixtures/store.ts";
import { Chat, chatRoute } from "../../support/chat.ts";
import { refusal } from "../../support/promises.ts";
import { serveKit } from "../../support/servers.ts";

const REFUND = ["order_refund", { id: "o2", cents: 60 }];
const refunds = ({ log }) => log.filter((line) => line.startsWith("order_refund")).length;

async function chatAbout(kit, ...steps) {
  const chat = new Chat([chatRoute(kit)]);
  await chat.tell(...steps);
  return chat;
}

describe("an agent on the AI SDK", () => {
  it("has the caller's own tools, and none for a stranger", async () => {
    const { kit } = invoices({ visible: ({ name }) => name !== "invoice_settle" });
    const { tools, toolApproval } = await toAiSdkAgent(kit, { auth: ADA });
    expect(["invoice_pay" in tools, "invoice_settle" in tools, toolApproval]).toEqual([true, false, {}]);
    expect((await refusal(toAiSdkAgent(kit, { auth: undefined }))).code).toBe("UNAUTHENTICATED");
  });

  it("asks only where the kit has a question, and never about a call that would be refused", async () => {
    const { kit, world } = store();
    const calls = [5, 9000, "many"].map((cents) => ["order_refund", { id: "o2", cents }]);
    const chat = await chatAbout(kit, calls);
    expect(chat.calls.map(({ output }) => output.error)).toEqual([undefined, "FORBIDDEN", "INVALID_INPUT"]);
    expect(refunds(world)).toBe(1);
  });

  it("asks again for a second call with the same id, after a yes and after a no", async () => {
    const { kit, world } = store();
    const chat = await chatAbout(kit, [REFUND], [REFUND], [REFUND]);
    await chat.answer(true);
    expect([chat.waiting.length, refunds(world)]).toEqual([1, 1]);
    await chat.answer(false);
    expect([chat.waiting.length, refunds(world)]).toEqual([1, 1]);
  });

  it("gives each of two calls its own answer", async () => {
    const { kit, world } = store();
    const chat = await chatAbout(kit, [["order_refund", { id: "o1", cents: 70 }], REFUND]);
    await chat.answer(false, true);
    expect([world.data.order.o1.view.cents, world.data.order.o2.view.cents]).toEqual([100, 840]);
  });

  it("asks one question for a bulk call", async () => {
    const { kit, world } = store();
    const chat = await chatAbout(kit, [["order_refund_many", { ids: ["o1", "o2"], cents: 60 }]]);
    expect(chat.waiting[0].approval.requestReason).toMatch(
      /^Refund: 2 records.\no1, o2: Refund 60 cents\?\n/,
    );
    await chat.answer(true);
    expect(refunds(world)).toBe(2);
  });

  it("does not write to a changed record that would now need no question", async () => {
    const confirm = (_, { view }) => view.cents > 850 && "Ship a large order?";
    for (const call of [["order_ship", { id: "o2" }], ["order_ship_many", { ids: ["o2"] }]]) {
      const { kit, world } = store({ ship: { confirm } });
      const chat = await chatAbout(kit, [call]);
      await kit.call("order_refund", { id: "o2", cents: 50 });
      await chat.answer(true);
      expect([chat.calls[0].output.data.error?.kind, world.data.order.o2.state]).toEqual(["changed", "paid"]);
    }
  });

  it("writes nothing when a chat's storage has dropped the reason", async () => {
    const { kit, world } = store();
    const chat = await chatAbout(kit, [REFUND]);
    delete chat.waiting[0].approval.requestReason;
    await chat.answer(true);
    expect([chat.calls[0].output.data.error.kind, refunds(world)]).toEqual(["not_approved", 0]);
  });

  it("lets no model confirm by itself, even when `toolApproval` is left out", async () => {
    const { kit, world } = store();
    const { args } = (await refusal(kit.call(...REFUND))).allowed_next_actions[0];
    const model = new MockLanguageModelV4({
      doGenerate: {
        content: [{ type: "tool-call", toolCallId: "0", toolName: REFUND[0], input: JSON.stringify(args) }],
        finishReason: { unified: "tool-calls" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      },
    });
    const { tools } = await toAiSdkAgent(kit, { auth: ADA });
    const { toolResults } = await generateText({ model, tools, prompt: "Refund" });
    expect([toolResults[0].output.data.error.kind, refunds(world)]).toEqual(["not_approved", 0]);
    expect(JSON.stringify(toolResults[0].output)).not.toContain(args.confirm_token);
  });

  it("uses the input's own key where it has one", async () => {
    for (const [idempotency_key, isOwn] of [["mine", true], [" ", false], [null, false]]) {
      const { kit, world } = store();
      let key;
      world.hooks.order_refund = (context) => key = context.idempotencyKey;
      const chat = await chatAbout(kit, [[REFUND[0], { ...REFUND[1], idempotency_key }]]);
      const { id } = chat.waiting[0].approval;
      await chat.answer(true);
      expect(key).toBe(isOwn ? "mine" : id);
    }
  });

  it("replays an approval for a caller who has no name", async () => {
    const { kit, world } = store({ options: { principal: () => ({}) } });
    const { messages } = await chatAbout(kit, [REFUND]);
    const [first, second] = [1, 2].map(() => new Chat([chatRoute(kit)], messages));
    await first.answer(true);
    await second.answer(true);
    expect([second.calls[0].output.data.replayed, refunds(world)]).toEqual([true, 1]);
  });

  it("works behind an edge and a wrapper", async () => {
    const { kit, world } = store();
    const owner = await serveKit(kit);
    try {
      const edge = await connectKit({ baseUrl: owner.api });
      const seen = [];
      const wrapped = { ...edge, call: (...call) => (seen.push(call[0]), edge.call(...call)) };
      const { messages, waiting } = await chatAbout(wrapped, [REFUND]);
      expect(waiting[0].approval.requestReason).toMatch(/^Refund 60 cents\?/);
      for (const _ of [1, 2]) await new Chat([chatRoute(wrapped)], messages).answer(true);
      expect([seen.length, refunds(world)]).toEqual([3, 1]);
    } finally {
      await owner.close();
    }
  });

  it("gives a card its result and its schemas, and the model only the text", async () => {
    const card = defaultCard();
    const chat = new Chat([chatRoute(store().kit, { card })]);
    await chat.tell([["order_get", { id: "o1" }], ["order_get", { id: "none" }]]);
    const [found, missing] = chat.calls;
    expect(found.toolMetadata.app).toEqual({ resourceUri: card.uri, mimeType: "text/html;profile=mcp-app" });
    expect(found.output.structuredContent).toMatchObject({ id: "o1", state: "paid" });
    expect(found.output._meta["chat-kit/manifest"].capabilities[0].name).toBe("order_get");
    expect(missing.output).toMatchObject({
      isError: true,
      structuredContent: { error: { code: "NOT_FOUND" } },
    });
    expect(chat.read).not.toContain("chat-kit/manifest");
  });
});
