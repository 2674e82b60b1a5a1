import { toBase64 } from "../base/base64.ts";
import { isErrorBody } from "../core/contract/error.ts";
import { type Action, isCallResult } from "../core/contract/wire.ts";
import { hostRefusal } from "./host-refusal.ts";
import { type Lookup, readErrorText, readResultText } from "./result-text.ts";
import { NO_ANSWER, type Outcome } from "./outcome.ts";

interface Block {
  type: string;
  text?: string;
  data?: string;
  resource?: { text?: string; blob?: string };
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
  const { content = [], structuredContent: body, isError } = sent;
  const text = content.find(({ type }) => type === "text")?.text ?? "";
  if (isErrorBody(body)) return body;
  if (isError) return { error: readErrorText(text, call, lookup) ?? hostRefusal({ message: text }) };
  const result = isCallResult(body) ? body : readResultText(text, call, lookup);
  if (!result) return { error: NO_ANSWER };
  if ("items" in result || !result.attachments) return { result };

  const files = content.filter(({ type }) => type !== "text");
  const attachments = result.attachments.map((label, index) => {
    const { data, resource } = files[index] ?? {};
    return { ...label, base64: data ?? resource?.blob ?? toBase64(new TextEncoder().encode(resource?.text)) };
  });
  return { result: { ...result, attachments } };
}
