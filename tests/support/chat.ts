// Both ends of a chat on the AI SDK: a route with a mock model, and the client that `useChat` is made of.
import { toAiSdkAgent } from "@afford/chat-kit/agent";
import {
  AbstractChat,
  convertToModelMessages,
  createUIMessageStreamResponse,
  DefaultChatTransport,
  stepCountIs,
  streamText,
  toUIMessageStream,
} from "ai";
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";

type Step = [tool: string, input: unknown][];

/**
 * A model that makes the calls which the person's last message lists, a step at a time. Like some providers,
 * it numbers each step's calls from zero. Its last words are all that it was given to read.
 */
function obedientModel() {
  return new MockLanguageModelV4({
    doStream({ prompt, tools }) {
      const asked = prompt.findLastIndex(({ role }) => role === "user");
      const made = prompt.slice(asked).filter(({ role }) => role === "assistant").length;
      const step: Step | undefined = JSON.parse(prompt[asked].content[0].text)[made];
      const parts = step?.map(([toolName, input], index) => (
        { type: "tool-call", toolCallId: String(index), toolName, input: JSON.stringify(input) }
      )) ?? [
        { type: "text-start", id: "t" },
        { type: "text-delta", id: "t", delta: JSON.stringify({ prompt: prompt.slice(asked + 1), tools }) },
        { type: "text-end", id: "t" },
      ];
      const finishReason = { unified: step ? "tool-calls" : "stop" };
      const finish = { type: "finish", finishReason, usage: { inputTokens: {}, outputTokens: {} } };
      return Promise.resolve({ stream: convertArrayToReadableStream([...parts, finish]) });
    },
  });
}

/** A chat's route, which keeps nothing between requests. */
export function chatRoute(kit, options = {}) {
  return async (body: string) => {
    const agent = await toAiSdkAgent(kit, { auth: { token: "ada" }, ...options });
    const messages = await convertToModelMessages(JSON.parse(body).messages, { tools: agent.tools });
    const { stream } = streamText({
      ...agent,
      model: obedientModel(),
      messages,
      stopWhen: stepCountIs(5),
      experimental_toolApprovalSecret: "shared by the servers",
    });
    return createUIMessageStreamResponse({ stream: toUIMessageStream({ stream, tools: agent.tools }) });
  };
}

/** A person's chat. Its requests go to each of the routes in turn. */
export class Chat extends AbstractChat {
  constructor(routes: ((body: string) => Promise<Response>)[], messages = []) {
    let sent = 0;
    super({
      transport: new DefaultChatTransport({ fetch: (_, { body }) => routes[sent++ % routes.length](body) }),
      state: {
        status: "ready",
        messages: structuredClone(messages),
        pushMessage: (message) => this.messages.push(message),
        popMessage: () => this.messages.pop(),
        replaceMessage: (index, message) => this.messages[index] = message,
        snapshot: (value) => structuredClone(value),
      },
    });
  }

  /** The tool calls of the last reply. */
  get calls() {
    return this.lastMessage.parts.filter(({ type }) => type.startsWith("tool-"));
  }

  /** The calls that wait for the person. */
  get waiting() {
    return this.calls.filter(({ state }) => state === "approval-requested");
  }

  /** All that the model was given to read, in the last reply. */
  get read(): string {
    return this.lastMessage.parts.findLast(({ type }) => type === "text").text;
  }

  async tell(...steps: Step[]) {
    await this.#send({ text: JSON.stringify(steps) });
  }

  /** Answers each waiting call, and sends the answers. */
  async answer(...answers: boolean[]) {
    for (const [index, { approval: { id } }] of this.waiting.entries()) {
      await this.addToolApprovalResponse({ id, approved: answers[index] });
    }
    await this.#send();
  }

  async #send(message?) {
    await this.sendMessage(message);
    if (this.error) throw this.error;
  }
}
