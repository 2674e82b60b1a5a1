// How a confirmation token travels with the AI SDK's approval. The request's `reason` is the only field that
// comes back from `useChat` and that the model never reads, so the token is its last line.
import { fieldsOf } from "../../base/objects.ts";

/** The fields of an AI SDK message that are needed to find an approval. */
export interface AiSdkMessage {
  /** Who it is from. */
  role: string;
  /** Its text, or its parts. */
  content: string | readonly unknown[];
}

/** A person's approval of one tool call. */
export interface Approval {
  id: string;
  /** The token that went out with the question, unless it was lost on the way. */
  token: string | undefined;
}

/** The reason of an approval request: the kit's question, and then its token. */
export function reasonFor(question: string, token: string): string {
  return `${question}\n(approval code: ${token})`;
}

/**
 * The approval that lets a tool call run now. Only the last message counts, as in the AI SDK, because some
 * providers reuse the ids of tool calls.
 */
export function approvalOf(toolCallId: string, messages: readonly AiSdkMessage[]): Approval | undefined {
  const last = partsOf(messages.slice(-1), "tool");
  if (last.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return undefined;
  const approved = last.filter((part) => part.type === "tool-approval-response" && part.approved);
  const request = partsOf(messages, "assistant").findLast((part) =>
    part.type === "tool-approval-request" && part.toolCallId === toolCallId &&
    approved.some(({ approvalId }) => approvalId === part.approvalId)
  );
  if (!request) return undefined;
  const token = /\(approval code: (\w+)\)\s*$/.exec(String(request.reason))?.[1];
  return { id: String(request.approvalId), token };
}

function partsOf(messages: readonly AiSdkMessage[], from: string): Record<string, unknown>[] {
  return messages.flatMap(({ role, content }) =>
    role === from && typeof content !== "string" ? content.map(fieldsOf) : []
  );
}
