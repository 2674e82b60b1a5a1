// The options `results` and `toolResult`: what a tool's result holds beside, or in place of, the usual.
import { isSpecType } from "@modelcontextprotocol/server";
import { toJson } from "../base/json.ts";
import { withNoteOnRest } from "../core/contract/describe.ts";
import {
  type ContentBlock,
  ENVELOPE_URI,
  successResult,
  type ToolResult,
} from "../core/contract/tool-result.ts";
import type { ToolOptions } from "./options.ts";
import type { ToolOutput } from "./tool-set.ts";

/** How a server shapes its tools' results. */
export interface ResultFormat {
  /** Whether every result has `structuredContent`. Only then may a tool have an output schema. */
  isAlwaysStructured: boolean;
  /** A success with its structure, and with the author's blocks if there are any. */
  success(output: ToolOutput): ToolResult | Promise<ToolResult>;
  /** The result as it is sent. This comes last, since it may take the structure away. */
  finish(result: ToolResult): ToolResult;
}

const FINISH: Record<NonNullable<ToolOptions["results"]>, ResultFormat["finish"]> = {
  structured: (result) => result,
  text: ({ structuredContent: _, ...result }) => ({
    ...result,
    content: noteInCutText(result.content, "This is all that fits.") ?? result.content,
  }),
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

/** Throws on options that name no format. */
export function resultFormatOf({ results = "structured", toolResult }: ToolOptions): ResultFormat {
  if (!Object.hasOwn(FINISH, results)) {
    throw new TypeError('Cannot serve MCP: `results` is "structured", "text" or "smart"');
  }
  if (toolResult !== undefined && typeof toolResult !== "function") {
    throw new TypeError("Cannot serve MCP: `toolResult` must be a function");
  }
  return {
    isAlwaysStructured: results === "structured",
    success: (output) =>
      toolResult && output.capability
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
    console.error(`chat-kit: \`toolResult\` failed for ${capability}, so the usual text was sent`, error);
    return usual;
  }
}

/** If the text was cut to its budget, the content with another note on where the rest is. */
function noteInCutText([first, ...others]: ContentBlock[], note: string): ContentBlock[] | undefined {
  const text = first?.type === "text" && withNoteOnRest(first.text, note);
  return text ? [{ type: "text", text }, ...others] : undefined;
}
