// A result in the shape of an MCP tool's. Cards read that shape, also in a chat that has no MCP in it.
import { fromBase64 } from "../base/base64.ts";
import { type CardManifest, CONFIRM_TOOL, MANIFEST_META, resolveAction } from "./card-manifest.ts";
import { describeError } from "./describe.ts";
import type { ChatKitError } from "./error.ts";
import type { Kit } from "./kit.ts";
import {
  type Action,
  type Attachment,
  type CallResult,
  type ErrorBody,
  isAllRefused,
  type ListEnvelope,
} from "./wire.ts";

/** One part of a tool's result. */
export type ContentBlock =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; mimeType: string } & ({ text: string } | { blob: string }) };

/** A tool's result, as MCP defines it. */
export type ToolResult = {
  content: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: Record<string, unknown>;
};

/** The embedded resource that holds the envelope of a result that is too large for `structuredContent`. */
export const ENVELOPE_URI = "chat-kit://result";

/** An envelope as a tool's result. Each attachment's content is in a block of its own, and nowhere else. */
export function successResult(result: CallResult, text: string): ToolResult {
  const content: ContentBlock[] = [{ type: "text", text }];
  // A model takes any result that is not an error to mean that the work was done.
  if (isAllRefused(result)) return { isError: true, content, structuredContent: result };
  if ("items" in result || !result.attachments) return { content, structuredContent: result };
  const attachments = result.attachments.map(({ base64: _, ...label }) => label);
  return {
    content: [...content, ...result.attachments.map(blockOf)],
    structuredContent: { ...result, attachments },
  };
}

/** A refusal as a tool's result. */
export function failureResult(error: ChatKitError): ToolResult {
  const body = error.toJSON();
  return {
    isError: true,
    content: [{ type: "text", text: describeError(body.error) }],
    structuredContent: body,
  };
}

/** A result with the schemas that drawing it needs, for chat apps that do not let a card read resources. */
export function withCardSchemas(
  kit: Kit,
  result: ToolResult,
  call: Pick<Action, "capability" | "args">,
  tools?: CardManifest["tools"],
): ToolResult {
  const get: Kit["get"] = (name) => kit.get(name);
  const body = result.structuredContent as Partial<ListEnvelope & ErrorBody>;
  const offered = [body.error ?? body, ...body.items ?? []]
    .flatMap((one) => one.allowed_next_actions ?? [])
    .map((action) => resolveAction(get, action.capability === CONFIRM_TOOL ? call : action));
  // A refused capability may be hidden from this caller, so only its next actions are described.
  const drawn = body.error ? undefined : resolveAction(get, call);
  const capabilities = [...new Set([drawn, ...offered])]
    .flatMap((info) => !info ? [] : info === drawn ? info : { ...info, output_schema: {} });
  return { ...result, _meta: { [MANIFEST_META]: { version: 1, tools, capabilities } } };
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
