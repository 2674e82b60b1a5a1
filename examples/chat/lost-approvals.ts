import { isToolUIPart, type UIMessage } from "ai";

const UNKNOWN =
  "The person approved, but no result arrived, so it is not known whether this call was made. " +
  "Read the record before you repeat the call.";

/**
 * Gives a result to each approved call that the conversation has moved on from without one, as after a failed
 * request. The AI SDK refuses a conversation in which such a call has no result.
 */
export function closeLostApprovals(messages: UIMessage[]): UIMessage[] {
  return messages.map((message) =>
    message === messages.at(-1) ? message : { ...message, parts: message.parts.map(close) }
  );
}

function close(part: UIMessage["parts"][number]): UIMessage["parts"][number] {
  if (!isToolUIPart(part) || part.state !== "approval-responded" || !part.approval.approved) return part;
  return { ...part, state: "output-error", errorText: UNKNOWN, approval: undefined };
}
