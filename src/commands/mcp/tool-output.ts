import { Buffer } from "node:buffer";
import type { CallToolResult, ContentBlock, ReadResourceResult } from "@modelcontextprotocol/client";
import type { Output } from "../../surfaces/cli/output.ts";
import { attachmentsSection, paragraphs } from "../../surfaces/cli/render.ts";
import { sanitize, sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import { ENVELOPE_URI } from "../../contract/tool-result.ts";
import type { Attachment } from "../../contract/wire.ts";
import type { Connection } from "./connect.ts";

/** A tool's result as text and files. */
export function toolOutput(result: CallToolResult, connection: Connection): Output {
  const { content = [], structuredContent } = result;
  const files = content.flatMap(filesIn);
  return {
    result,
    files: () => files.length ? files : linkedFiles(content, connection),
    render(saved) {
      const texts = content.flatMap((block) => textsIn(block, saved));
      const hasText = content.some(({ type }) => type === "text");
      if (!hasText && structuredContent !== undefined) texts.push(JSON.stringify(structuredContent, null, 2));
      // A CRLF is harmless in a terminal, and a file such as a CSV needs it.
      const lines = texts.map((text) =>
        text.split("\r\n").map(sanitizeLines).join("\r\n").replace(/\n$/, "")
      );
      return paragraphs(lines, attachmentsSection(saved ? [] : files));
    },
  };
}

function textsIn(block: ContentBlock, saved: boolean): string[] {
  if (block.type === "text") return [block.text];
  if (block.type === "resource_link") return [sanitize(`Link: ${block.uri} (${block.name})`)];
  return block.type === "resource" && "text" in block.resource && !saved ? [block.resource.text] : [];
}

function filesIn(block: ContentBlock): Attachment[] {
  // A kit embeds a large envelope as a resource. It is not saved, or `--output` would change as a result grows.
  if (block.type === "resource") return block.resource.uri === ENVELOPE_URI ? [] : [fileOf(block.resource)];
  if (block.type !== "image" && block.type !== "audio") return [];
  const extension = /\/(?:x-)?([a-z\d]+)/i.exec(block.mimeType)?.[1] ?? "bin";
  return [{ name: `${block.type}.${extension}`, mime_type: block.mimeType, base64: block.data }];
}

function fileOf(resource: ReadResourceResult["contents"][number]): Attachment {
  const { uri, mimeType = "application/octet-stream" } = resource;
  const base64 = "blob" in resource ? resource.blob : Buffer.from(resource.text).toString("base64");
  return { name: nameIn(uri), mime_type: mimeType, base64 };
}

/** The last part of a URI's path. `save` makes it safe. */
function nameIn(uri: string): string {
  const name = uri.replace(/[?#].*/s, "").split("/").pop()!;
  try {
    // A kit writes a space as a plus.
    return decodeURIComponent(uri.startsWith("attachment:") ? name.replaceAll("+", " ") : name);
  } catch {
    return name;
  }
}

/** Links are read from the server that gave them, and never fetched from anywhere else. */
async function linkedFiles(
  content: ContentBlock[],
  { client, explain, timeout }: Connection,
): Promise<Attachment[]> {
  const files: Attachment[] = [];
  for (const block of content) {
    if (block.type !== "resource_link") continue;
    const { contents } = await client.readResource({ uri: block.uri }, { timeout }).catch((cause) => {
      throw new Error(`${block.uri} can't be read: ${explain(cause)}`, { cause });
    });
    files.push(...contents.map(fileOf));
  }
  return files;
}
