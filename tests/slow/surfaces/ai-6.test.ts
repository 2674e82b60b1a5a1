import { toAiSdkTools } from "@afford/chat-kit/agent";
import { generateText, stepCountIs } from "ai-6";
import { MockLanguageModelV3 } from "ai-6/test";
import { createDesk } from "../../fixtures/desk.ts";
import { describe, expect, it } from "../../support/bdd.ts";

describe("version 6 of the AI SDK", () => {
  it("shows the model the schema and the result, and gives `auth` its experimental_context", async () => {
    const model = new MockLanguageModelV3({
      doGenerate: {
        content: [{ type: "tool-call", toolCallId: "1", toolName: "measure", input: '{"text":"abc"}' }],
        finishReason: { unified: "tool-calls", raw: undefined },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      },
    });
    await generateText({
      model,
      prompt: "Measure",
      tools: toAiSdkTools(createDesk().kit, { auth: (ctx: { token: string }) => ctx }),
      experimental_context: { token: "ada" },
      stopWhen: stepCountIs(2),
    });
    const { prompt, tools } = model.doGenerateCalls[1];
    expect(tools[0].inputSchema.properties.text.type).toBe("string");
    expect(JSON.parse(prompt.at(-1).content[0].output.value).data).toEqual({
      length: 3,
      end: "abc",
      caller: "ada",
    });
  });
});
