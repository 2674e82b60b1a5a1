import { toBase64 } from "../base/base64.ts";
import { parseJson } from "../base/json.ts";
import { isErrorBody } from "../core/contract/error.ts";
import { ENVELOPE_URI } from "../core/contract/tool-result.ts";
import { type Action, isCallResult } from "../core/contract/wire.ts";
import { hostRefusal } from "./host-refusal.ts";
import { type Lookup, readErrorText, readResultText } from "./result-text.ts";
import { NO_ANSWER, type Outcome } from "./outcome.ts";

interface Block {
  type: string;
  text?: string;
  data?: string;
  resource?: { uri?: string; text?: string; blob?: string };
}

/** As much of MCP's result of a tool as a card reads. */
export interface ToolResult {
  content?: Block[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

/** The envelope or refusal in a tool's result, from its text where the host has stripped the structure. */
export function readToolResult(sent: ToolResult, call: Action, lookup: Lookup): Outcome {
  const { content = [], isError } = sent;
  const embedded = content[1]?.resource;
  const body = embedded?.uri === ENVELOPE_URI ? parseJson(embedded.text!) : sent.structuredContent;
  const text = content.find(({ type }) => type === "text")?.text ?? "";
  if (isErrorBody(body)) return body;
  if (isError) return { error: readErrorText(text, call, lookup) ?? hostRefusal({ message: text }) };
  const result = isCallResult(body) ? body : readResultText(text, call, lookup);
  if (!result) return { error: NO_ANSWER };
  if ("items" in result || !result.attachments) return { result };

  // The files come last, after any blocks of the author's own.
  const files = content.filter(({ type }) => type !== "text").slice(-result.attachments.length);
  const attachments = result.attachments.map((label, index) => {
    const { data, resource } = files[index] ?? {};
    return { ...label, base64: data ?? resource?.blob ?? toBase64(new TextEncoder().encode(resource?.text)) };
  });
  return { result: { ...result, attachments } };
}
