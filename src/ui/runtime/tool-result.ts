import { toBase64 } from "../../base/base64.ts";
import { parseJson } from "../../base/json.ts";
import { isErrorBody } from "../../contract/error.ts";
import { ENVELOPE_URI } from "../../contract/tool-result.ts";
import { type Action, isAllRefused, isCallResult } from "../../contract/wire.ts";
import { chatAppRefusal } from "./chat-app-refusal.ts";
import { type Lookup, readErrorText, readResultText } from "./result-text.ts";
import { NO_RESPONSE, type Outcome } from "./outcome.ts";

interface Block {
  type: string;
  text?: string;
  data?: string;
  resource?: { uri?: string; text?: string; blob?: string };
}

/** The fields of an MCP tool result that a card reads. */
export interface ToolResult {
  content?: Block[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

/**
 * Reads the envelope or the refusal in a tool result. It parses the text if the chat app has removed the
 * structured content.
 */
export function readToolResult(sent: ToolResult, call: Action, lookup: Lookup): Outcome {
  const { content = [], isError } = sent;
  const embedded = content[1]?.resource;
  const body = embedded?.uri === ENVELOPE_URI ? parseJson(embedded.text!) : sent.structuredContent;
  const text = content.find(({ type }) => type === "text")?.text ?? "";
  if (isErrorBody(body)) return body;
  const result = isCallResult(body) ? body : readResultText(text, call, lookup);
  if (isError && !(result && isAllRefused(result))) {
    return { error: readErrorText(text, call, lookup) ?? chatAppRefusal({ message: text }) };
  }
  if (!result) return { error: NO_RESPONSE };
  if ("items" in result || !result.attachments) return { result };

  // The files come last, after any blocks of the author's own.
  const files = content.filter(({ type }) => type !== "text").slice(-result.attachments.length);
  const attachments = result.attachments.map((label, index) => {
    const { data, resource } = files[index] ?? {};
    return { ...label, base64: data ?? resource?.blob ?? toBase64(new TextEncoder().encode(resource?.text)) };
  });
  return { result: { ...result, attachments } };
}
