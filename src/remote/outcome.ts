import { ChatKitError } from "../core/contract/error.ts";
import { type CallResult, isCallResult } from "../core/contract/wire.ts";

/** The error after which a write may or may not have been made. */
export function outcomeUnknown(message: string, cause?: unknown, details?: object): ChatKitError {
  return new ChatKitError("INTERNAL", message, { details: { ...details, outcome: "unknown" }, cause });
}

/** Whether an error is about the way to the owner, and is not the owner's answer. Its message is for developers. */
export function isConnectionError({ message }: { message: string }): boolean {
  return message.startsWith("Remote kit ");
}

/** What the owner answered, if that is an envelope. */
export function requireEnvelope(answer: unknown): CallResult {
  if (isCallResult(answer)) return answer;
  throw outcomeUnknown("Remote kit answered with something that is no envelope");
}
