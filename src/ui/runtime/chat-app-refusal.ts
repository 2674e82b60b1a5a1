import { fieldsOf } from "../../base/objects.ts";
import { NO_RESPONSE, type Refusal } from "./outcome.ts";

/**
 * The JSON-RPC error codes for a request that was not run, and MCP's code for a request that the person
 * rejected.
 */
const NOT_RUN: unknown[] = [-32600, -32601, -32602, -1];

/**
 * Chat apps have no error code for a blocked call. Most use the code for a lost connection, with a different
 * message.
 */
const BLOCKED_MESSAGE =
  /denied|declined|rejected|blocked|forbidden|policy|not (allowed|permitted|approved|supported|app-visible)/i;

/**
 * Converts a chat app's own error to a refusal. Unless the error says that the call was blocked, the outcome
 * is unknown.
 */
export function chatAppRefusal(error: unknown): Refusal {
  const { code, message } = fieldsOf(error);
  if (!NOT_RUN.includes(code) && !BLOCKED_MESSAGE.test(String(message))) return NO_RESPONSE;
  return { code: "FORBIDDEN", kind: "chat_app", message: "The chat app blocked this action." };
}
