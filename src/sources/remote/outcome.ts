import { ChatKitError } from "../../contract/error.ts";
import { type CallResult, isCallResult } from "../../contract/wire.ts";

/** The error after which a write may or may not have been made. */
export function outcomeUnknown(message: string, cause?: unknown, details?: object): ChatKitError {
  return new ChatKitError("INTERNAL", message, {
    kind: "no_answer",
    details: { ...details, outcome: "unknown" },
    cause,
  });
}

/** Returns the owner's response if it is an envelope, and throws otherwise. */
export function requireEnvelope(response: unknown): CallResult {
  if (isCallResult(response)) return response;
  throw outcomeUnknown("Remote kit received a response that is not an envelope");
}
