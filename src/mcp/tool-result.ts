import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/server";
import { fromBase64 } from "../base/base64.ts";
import { describeError } from "../core/contract/describe.ts";
import type { ChatKitError } from "../core/contract/error.ts";
import type { Attachment, CallResult } from "../core/contract/wire.ts";

/** A success as a tool's result. Each attachment's content is in a block of its own, and nowhere else. */
export function successResult(result: CallResult, text: string): CallToolResult {
  const content: ContentBlock[] = [{ type: "text", text }];
  if ("items" in result || !result.attachments) return { content, structuredContent: result };
  const attachments = result.attachments.map(({ base64: _, ...label }) => label);
  return {
    content: [...content, ...result.attachments.map(blockOf)],
    structuredContent: { ...result, attachments },
  };
}

/** A refusal as a tool's result. */
export function failureResult(error: ChatKitError): CallToolResult {
  const body = error.toJSON();
  return {
    isError: true,
    content: [{ type: "text", text: describeError(body.error) }],
    structuredContent: body,
  };
}

function blockOf({ base64, mime_type: mimeType, name }: Attachment, index: number): ContentBlock {
  const [type] = mimeType.toLowerCase().split("/");
  if (type === "image" || type === "audio") return { type, data: base64, mimeType };
  const uri = `attachment:///${index}/${
    new URLSearchParams({ name: name ?? "" }).toString().slice("name=".length)
  }`;
  const text = /^text\/|[/+](json|xml)\b/i.test(mimeType) ? utf8(base64) : undefined;
  return {
    type: "resource",
    resource: text === undefined ? { uri, mimeType, blob: base64 } : { uri, mimeType, text },
  };
}

/** The text that a model can read, where it stands for exactly these bytes. */
function utf8(base64: string): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fromBase64(base64));
    // Escapes could make it outgrow what a client reads of one message.
    return JSON.stringify(text).length <= base64.length + 1024 ? text : undefined;
  } catch {
    return undefined;
  }
}
