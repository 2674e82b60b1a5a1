import { fieldsOf } from "../base/objects.ts";
import { NO_ANSWER, type Refusal } from "./outcome.ts";

/** JSON-RPC's errors for a request that was not run, and MCP's for one that the person rejected. */
const NOT_RUN: unknown[] = [-32600, -32601, -32602, -1];

/** Chat apps have no code for a refusal. Most send the same one as for a lost connection, with other words. */
const SAYS_NO =
  /denied|declined|rejected|blocked|forbidden|policy|not (allowed|permitted|approved|supported|app-visible)/i;

/** The refusal for a chat app's own error. Unless that says the call was refused, its outcome is unknown. */
export function hostRefusal(error: unknown): Refusal {
  const { code, message } = fieldsOf(error);
  if (!NOT_RUN.includes(code) && !SAYS_NO.test(String(message))) return NO_ANSWER;
  return { code: "FORBIDDEN", kind: "chat_app", message: "This app did not allow the call." };
}
