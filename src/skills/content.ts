import type { SkillReadResult } from "@modelcontextprotocol/server/ext/skills";
import type { Skill } from "../contract/skill.ts";

/** One of a skill's files. It is text only if decoding loses nothing, since clients check the digest of the bytes. */
export function contentOf(files: Skill["files"], path: string): SkillReadResult {
  const content = files[path];
  const mimeType = path.endsWith(".md") ? "text/markdown" : undefined;
  if (typeof content === "string") return { text: content, mimeType };
  try {
    return { text: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(content), mimeType };
  } catch {
    return { bytes: content };
  }
}
