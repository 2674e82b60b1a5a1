// Implements the options `results` and `toolResult`, which change what a tool's result holds.
import { isSpecType } from "@modelcontextprotocol/server";
import { toJson } from "../../base/json.ts";
import { withNoteOnRest } from "../../contract/describe.ts";
import {
  type ContentBlock,
  ENVELOPE_URI,
  successResult,
  type ToolResult,
} from "../../contract/tool-result.ts";
import { isAllRefused } from "../../contract/wire.ts";
import type { ToolOptions } from "./options.ts";
import type { ToolOutput } from "./tool-set.ts";

/** How a server shapes its tools' results. */
export interface ResultFormat {
  /** Whether every result has `structuredContent`. Only then may a tool have an output schema. */
  isAlwaysStructured: boolean;
  /** Builds a successful result, with `structuredContent` and with any blocks from `toolResult`. */
  success(output: ToolOutput): ToolResult | Promise<ToolResult>;
  /** Returns the result as it is sent. Call this last, because it may remove `structuredContent`. */
  finish(result: ToolResult): ToolResult;
}

const FINISH: Record<NonNullable<ToolOptions["results"]>, ResultFormat["finish"]> = {
  structured: (result) => result,
  text: ({ structuredContent: _, ...result }) => result,
  smart(result): ToolResult {
    const content = noteInCutText(result.content, "The attached resource has all of it.");
    if (!content) return result;
    const { structuredContent, ...rest } = result;
    const resource = {
      uri: ENVELOPE_URI,
      mimeType: "application/json",
      text: JSON.stringify(structuredContent),
    };
    return { ...rest, content: content.toSpliced(1, 0, { type: "resource", resource }) };
  },
};

/** Throws a TypeError if `results` or `toolResult` is not valid. */
export function resultFormatOf({ results = "structured", toolResult }: ToolOptions): ResultFormat {
  if (!Object.hasOwn(FINISH, results)) {
    throw new TypeError('Cannot serve MCP: `results` must be "structured", "text" or "smart"');
  }
  if (toolResult !== undefined && typeof toolResult !== "function") {
    throw new TypeError("Cannot serve MCP: `toolResult` must be a function");
  }
  return {
    isAlwaysStructured: results === "structured",
    success: (output) =>
      toolResult && output.capability && !isAllRefused(output.result)
        ? withAuthorsBlocks(toolResult, output.capability, output)
        : successResult(output.result, output.text),
    finish: FINISH[results],
  };
}

/** The call has succeeded by now, so a fault in `toolResult` must not make it look like a failure. */
async function withAuthorsBlocks(
  toolResult: NonNullable<ToolOptions["toolResult"]>,
  capability: string,
  { result, text }: ToolOutput,
): Promise<ToolResult> {
  const usual = successResult(result, text);
  try {
    const blocks = toJson(await toolResult(capability, result));
    if (blocks == null) return usual;
    if (!Array.isArray(blocks) || !blocks.every(isSpecType.ContentBlock)) {
      throw new TypeError(
        "It must return nothing, or a list of valid MCP content blocks. An image's `data` is bare base64.",
      );
    }
    return { ...usual, content: [...blocks as ContentBlock[], ...usual.content.slice(1)] };
  } catch (error) {
    console.error(`chat-kit: \`toolResult\` failed for ${capability}, so the default text was sent`, error);
    return usual;
  }
}

/**
 * Replaces the note that says where the rest of a truncated text is. Undefined if the text was not truncated.
 */
function noteInCutText([first, ...others]: ContentBlock[], note: string): ContentBlock[] | undefined {
  const text = first?.type === "text" && withNoteOnRest(first.text, note);
  return text ? [{ type: "text", text }, ...others] : undefined;
}
