// Puts a question to a legacy client over stateless HTTP. The question goes out on the stream of the tool call, and the
// answer comes back in a request of its own, which only the instance that asked can use. The SDK can't do this, since
// it numbers each server's requests from zero, and has a server for each request.
import { fieldsOf } from "../../../base/objects.ts";
import { randomKey } from "../../../base/random-key.ts";
import { ChatKitError, toChatKitError } from "../../../contract/error.ts";
import type { Reply } from "../../hosting/exchange.ts";
import { requestIdOf, rpcRefusal } from "../messages.ts";
import { createEventStream, type EventStream } from "./event-stream.ts";
import { type AskNow, QUESTION_TIMEOUT_MS, verdictOf } from "./form.ts";

/** The open questions of one endpoint. */
export interface LegacyQuestions {
  /** Serves a tool call that may ask. Its reply becomes a stream once it does. */
  serve(session: string, message: unknown, call: (askNow: AskNow) => Promise<Reply>): Promise<Reply>;
  /** Takes a message that is an answer or a cancellation. Returns the reply to an answer. */
  receive(session: string | null, message: unknown): Reply | undefined;
}

const PING_TIMEOUT_MS = 2000;
const [PING, QUESTION] = ["chat-kit-ping-", "chat-kit-question-"];

/** Creates the questions of an endpoint. */
export function createLegacyQuestions(): LegacyQuestions {
  /** What takes the reply to each request that was sent. The ids are random, so only their client can answer. */
  const awaited = new Map<string, (reply: unknown) => void>();
  /** The calls that may ask, by their session and id. */
  const calls = new Map<string, AbortController>();

  /** Sends a request to the client. Resolves to its reply, or to undefined once it is too late for one. */
  function request(
    stream: EventStream,
    message: { id: string; method: string; params?: object },
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<unknown> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve(undefined);
      const timer = setTimeout(giveUp, timeoutMs);
      function end(reply?: unknown): void {
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        awaited.delete(message.id);
        resolve(reply);
      }
      function giveUp(): void {
        stream.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: message.id } });
        end();
      }
      signal.addEventListener("abort", giveUp);
      awaited.set(message.id, end);
      stream.send({ jsonrpc: "2.0", ...message });
    });
  }

  async function serve(
    session: string,
    message: unknown,
    call: (askNow: AskNow) => Promise<Reply>,
  ): Promise<Reply> {
    const [id, cancelled] = [requestIdOf(message), new AbortController()];
    const name = JSON.stringify([session, id]);
    const stream = createEventStream(() => cancelled.abort());
    calls.set(name, cancelled);

    const reply = call(async (params, withdrawn) => {
      const signal = AbortSignal.any([withdrawn, cancelled.signal]);
      // A proxy may hold the stream back, or the client's next request may reach another instance.
      if (!await request(stream, { id: PING + randomKey(), method: "ping" }, PING_TIMEOUT_MS, signal)) return;
      const question = { id: QUESTION + randomKey(), method: "elicitation/create", params };
      return verdictOf(fieldsOf(await request(stream, question, QUESTION_TIMEOUT_MS, signal)).result);
    });
    try {
      const early = await Promise.race([reply, stream.opened]);
      // A call whose reply is a stream is still running, and may yet ask.
      if (early && !(early.body instanceof ReadableStream)) return (calls.delete(name), early);
    } catch (refusal) {
      calls.delete(name);
      throw refusal;
    }
    const last = reply.then(
      ({ body }) => body,
      (thrown) => JSON.stringify(rpcRefusal(toChatKitError(thrown), id)),
    );
    void stream.endWith(last).then(() => calls.delete(name));
    return stream.reply;
  }

  function receive(session: string | null, message: unknown): Reply | undefined {
    const { id, method, params } = fieldsOf(message);
    if (method === "notifications/cancelled") {
      calls.get(JSON.stringify([session, fieldsOf(params).requestId]))?.abort();
    }
    if (method !== undefined || typeof id !== "string" || !id.startsWith(PING) && !id.startsWith(QUESTION)) {
      return;
    }
    const take = awaited.get(id);
    if (!take && id.startsWith(QUESTION)) {
      throw new ChatKitError(
        "CONFLICT",
        "The question has ended, or another server asked it. Nothing was done.",
      );
    }
    take?.(message);
    return { status: 202, headers: {}, body: null };
  }

  return { serve, receive };
}
