import { describe, expect, it } from "#testing";
import { toAgentTools, toAiSdkTools, toolsContextFor } from "@afford/chat-kit/agent";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";
import { createDesk } from "../../fixtures/desk.ts";
import { ADA, count, invoices } from "../../fixtures/invoices.ts";

describe("agent tools", () => {
  it("give their JSON Schema through zod, and leave validation to the pipeline", () => {
    const { kit } = invoices();
    const tool = toAgentTools(kit).find(({ name }) => name === "invoice_create")!;
    expect(z.toJSONSchema(tool.input)).toMatchObject(kit.get("invoice_create")!.input_schema);
    expect(tool.input.parse({ cents: "5" })).toEqual({ cents: "5" });
  });

  it("answer with an artifact, and with a refusal as a result", async () => {
    const { kit } = invoices();
    const pay = toAgentTools(kit, { auth: () => ADA }).find(({ name }) => name === "invoice_pay")!;
    const paid = await pay.execute({ id: "i2" }, { ctx: {}, toolUseId: "u1" });
    expect(paid).toMatchObject({
      success: true,
      artifact: { type: "invoice", id: "u1", data: { cents: 200 } },
    });
    expect(await pay.execute({ id: "i1" }, { ctx: {}, toolUseId: "u2" })).toMatchObject({
      success: false,
      error: "ILLEGAL_TRANSITION",
      message:
        'ILLEGAL_TRANSITION: The invoice "i1" is draft, and invoice_pay needs it to be sent. Allowed next: invoice_send',
    });
  });

  it("can be those that one caller may see", async () => {
    const { kit } = invoices({ visible: ({ read_only }) => !!read_only });
    expect(Object.keys(toAiSdkTools(kit, { auth: ADA, capabilities: await kit.listFor(ADA) })))
      .toEqual(["invoice_get", "invoice_list", "invoice_status", "fail"]);
  });

  it("give `auth` the context of each generation, when two share the tools", async () => {
    const tools = toAiSdkTools(createDesk().kit, { auth: (ctx: { token: string }) => ctx });
    async function callerFor(token: string) {
      const model = new MockLanguageModelV4({
        doGenerate: {
          content: [{ type: "tool-call", toolCallId: "1", toolName: "measure", input: "{}" }],
          finishReason: { unified: "tool-calls", raw: undefined },
          usage: { inputTokens: {}, outputTokens: {} },
          warnings: [],
        },
      });
      const toolsContext = toolsContextFor(tools, { token });
      const { toolResults } = await generateText({ model, prompt: "Measure", tools, toolsContext });
      return toolResults[0].output.data.data.caller;
    }
    expect(await Promise.all(["ada", "bob"].map(callerFor))).toEqual(["ada", "bob"]);
  });

  it("are driven by the AI SDK, whose model reads each refusal and pays once", async () => {
    const { kit, world } = invoices();
    const script = [["invoice_pay"], ["invoice_send"], ["invoice_pay", "invoice_pay"], []];
    const model = new MockLanguageModelV4({
      doGenerate: script.map((tools, step) => ({
        content: tools.map((toolName, n) => ({
          type: "tool-call",
          toolCallId: `${step}.${n}`,
          toolName,
          input: '{"id":"i1"}',
        })),
        finishReason: { unified: tools.length ? "tool-calls" : "stop", raw: undefined },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      })),
    });
    await generateText({
      model,
      prompt: "Pay i1",
      tools: toAiSdkTools(kit, { auth: () => ADA }),
      stopWhen: stepCountIs(5),
    });

    const { prompt, tools } = model.doGenerateCalls.at(-1)!;
    const read = prompt.filter(({ role }) => role === "tool").flatMap(({ content }) =>
      content.map((part) => part.output)
    );
    expect(read.map(({ type }) => type)).toEqual(["error-text", "text", "text", "error-text"]);
    expect(read[0].value).toContain("Allowed next: invoice_send");
    expect(tools!.find(({ name }) => name === "invoice_pay")!.inputSchema).toMatchObject({
      required: ["id"],
    });
    expect([world.rows.get("i1")!.state, count(world, "execute")]).toEqual(["paid", 2]);
  });
});
