import { isErrorBody } from "../contract/error.ts";
import {
  type CallResult,
  type Envelope,
  type ErrorBody,
  type ErrorCode,
  isCallResult,
  type ListEnvelope,
} from "../contract/wire.ts";

/** What an MCP client gets from a tool. */
export interface ToolResult {
  /** Whether the call was refused. */
  isError?: boolean;
  /** The text, and then any attachments. */
  content: { type: string; text?: string }[];
  /** The envelope, or the error body. */
  structuredContent?: unknown;
}

/** Whether a tool returned an envelope or a page. */
export function isSuccess(result: ToolResult): result is ToolResult & { structuredContent: CallResult } {
  return !result.isError && isCallResult(result.structuredContent);
}

/** Whether a tool refused, with the given code if there is one. */
export function isRefusal(
  result: ToolResult,
  code?: ErrorCode,
): result is ToolResult & { isError: true; structuredContent: ErrorBody } {
  const body = result.structuredContent;
  return !!result.isError && isErrorBody(body) && (code === undefined || body.error.code === code);
}

/** A result's envelope. Throws, with the result's text, on anything else. */
export function expectEnvelope<Data = unknown>(result: ToolResult): Envelope<Data> {
  if (!isSuccess(result) || "items" in result.structuredContent) throw unexpected("an envelope", result);
  return result.structuredContent as Envelope<Data>;
}

/** A result's page of records, even that of a bulk call that refused them all. Throws on anything else. */
export function expectList<Data = unknown>(result: ToolResult): ListEnvelope<Data> {
  const body = result.structuredContent;
  if (!isCallResult(body) || !("items" in body)) throw unexpected("a list", result);
  return body as ListEnvelope<Data>;
}

/** A result's error. Throws, with the result's text, unless it is a refusal with this code. */
export function expectRefusal(result: ToolResult, code: ErrorCode): ErrorBody["error"] {
  if (!isRefusal(result, code)) throw unexpected(code, result);
  return result.structuredContent.error;
}

function unexpected(wanted: string, { content }: ToolResult): Error {
  return new Error(`Expected ${wanted}, received: ${content[0]?.text}`);
}
