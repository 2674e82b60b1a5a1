// Stands in for a model, so that the example runs with no key. The tools, the approval and the cards are real.
import { type LanguageModel, simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Prompt = Parameters<MockLanguageModelV4["doStream"]>[0]["prompt"];
type Streamed = Awaited<ReturnType<MockLanguageModelV4["doStream"]>>["stream"];
type StreamPart = Streamed extends ReadableStream<infer Part> ? Part : never;

interface Reply {
  text: string;
  call?: { toolName: string; input: object };
}

const HELP =
  'I only know "list", and "show", "submit", "approve", "pay" or "delete" with an id, as in "pay e4".';

const NO_USAGE = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** A model that turns a few phrases into tool calls. */
export function scriptedModel(): LanguageModel {
  return new MockLanguageModelV4({
    doStream({ prompt }) {
      const chunks = partsOf(replyTo(prompt.at(-1)!));
      return Promise.resolve({ stream: simulateReadableStream({ chunks, chunkDelayInMs: 15 }) });
    },
  });
}

function replyTo({ content }: Prompt[number]): Reply {
  const last = content.at(-1);
  if (typeof last !== "object") return { text: HELP };
  if (last.type === "text") return replyToPerson(last.text.toLowerCase());
  if (last.type !== "tool-result") return { text: HELP };
  if (last.output.type === "execution-denied") return { text: "All right. Nothing was done." };
  // A refusal's text starts with its code.
  const isRefused = last.output.type !== "text" || /^[A-Z_]+:/.test(last.output.value);
  return { text: isRefused ? "That was refused. The card says why." : "The card shows the result." };
}

function replyToPerson(words: string): Reply {
  const [, verb, id] = /\b(show|submit|approve|pay|delete)\b.*?\b(e\d+)\b/.exec(words) ?? [];
  if (id) {
    const toolName = `expense_${verb === "show" ? "get" : verb}`;
    return { text: `I will ${verb} ${id}.`, call: { toolName, input: { id } } };
  }
  if (!/\b(list|expenses)\b/.test(words)) return { text: HELP };
  return { text: "I will list your expenses.", call: { toolName: "expense_list", input: {} } };
}

function partsOf({ text, call }: Reply): StreamPart[] {
  const id = crypto.randomUUID();
  return [
    { type: "text-start", id },
    ...text.split(/(?= )/).map((delta): StreamPart => ({ type: "text-delta", id, delta })),
    { type: "text-end", id },
    ...call
      ? [{ type: "tool-call", toolCallId: id, ...call, input: JSON.stringify(call.input) } as const]
      : [],
    {
      type: "finish",
      finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
      usage: NO_USAGE,
    },
  ];
}
