// The form in which a client puts the kit's question to the person.
import {
  type ElicitRequestFormParams,
  inputRequired,
  type InputRequiredResult,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { fieldsOf } from "../../../base/objects.ts";

/** How long a person may take over a question that holds a request open. */
export const QUESTION_TIMEOUT_MS = 600_000;

/** The name of the form's one field, and of the question in a modern request. */
const CONFIRM = "confirm";

/** What came back from a form. A client may send any of these without showing the form. */
export type Verdict = "confirmed" | "declined" | "cancelled";

/** The verdict on the question that had this token. */
export interface Answer {
  verdict: Verdict;
  token: string | undefined;
}

/**
 * Shows a form while the call stays open, as the legacy protocol does. Resolves to undefined if the client can't be
 * reached. `signal` withdraws the question.
 */
export type AskNow = (form: ElicitRequestFormParams, signal: AbortSignal) => Promise<Verdict | undefined>;

/** The form for a question. It has a field with no default, because Codex accepts an empty form by itself. */
export function formFor(question: string): ElicitRequestFormParams {
  return {
    message: question,
    requestedSchema: {
      type: "object",
      properties: { [CONFIRM]: { type: "boolean", title: "Yes, go ahead" } },
      required: [CONFIRM],
    },
  };
}

/** Reads a client's reply to a form. Only `true` confirms. */
export function verdictOf(reply: unknown): Verdict {
  const { action, content } = fieldsOf(reply);
  if (action === "accept" && fieldsOf(content)[CONFIRM] === true) return "confirmed";
  return action === "accept" || action === "decline" ? "declined" : "cancelled";
}

/**
 * The result that makes a modern client show the form, and then repeat the call. The token travels as the request's
 * state. It is a digest of the question, so an answer with the token of another question confirms nothing, and any
 * instance can check it without a shared secret.
 */
export function askInResult(question: string, token: string): InputRequiredResult {
  return inputRequired({
    inputRequests: { [CONFIRM]: inputRequired.elicit(formFor(question)) },
    requestState: token,
  });
}

/** The answer that a modern client's repeated call carries, if any. */
export function answerIn({ mcpReq }: ServerContext): Answer | undefined {
  const reply = inputResponse(mcpReq.inputResponses, CONFIRM);
  if (reply.kind !== "elicit") return undefined;
  const state = mcpReq.requestState();
  return { verdict: verdictOf(reply), token: typeof state === "string" ? state : undefined };
}

/** Asks a legacy client through the SDK, on a connection that lasts, such as stdio. */
export function askThroughSdk({ mcpReq }: ServerContext): AskNow {
  return (form, signal) =>
    mcpReq.send({ method: "elicitation/create", params: form }, { signal, timeout: QUESTION_TIMEOUT_MS })
      .then(verdictOf, () => "cancelled");
}
