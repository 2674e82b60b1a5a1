import { SkillCatalogError, skillEntry } from "@modelcontextprotocol/server/ext/skills";
import { fieldsOf, isObject } from "../base/objects.ts";
import type { Skill } from "../contract/skill.ts";
import { withMetadataKeys } from "./metadata-keys.ts";
import { checkFiles, isKebabName, withAdvice } from "./rules.ts";
import { servable } from "./serve.ts";

/**
 * Creates a skill from files that you hold in memory. The front matter of `SKILL.md` gives the skill its name.
 * Rejects if the front matter or any file is invalid.
 *
 * @example
 * ```ts
 * import { defineSkill } from "@afford/chat-kit/skills";
 *
 * const skill = await defineSkill({
 *   files: { "SKILL.md": "---\nname: refunds\ndescription: When we refund.\n---\nRefund within 30 days." },
 * });
 * ```
 */
export async function defineSkill(
  definition: { files: Record<string, string | Uint8Array> },
): Promise<Skill> {
  if (!isObject(definition?.files)) {
    throw new TypeError('Cannot define a skill: it needs `files`, with a "SKILL.md"');
  }
  const files = { ...definition.files };
  const name = nameIn(await new Response(files["SKILL.md"] as BodyInit).text());
  try {
    checkFiles(Object.entries(files).map(([path, content]) => ({ path, size: sizeOf(path, content) })));
    const entry = await skillEntry(name ?? "unnamed", files);
    const { frontmatter } = entry;
    return servable(
      { name: frontmatter.name, description: frontmatter.description, files },
      () => ({ entry, files }),
    );
  } catch (cause) {
    const problem = cause instanceof SkillCatalogError
      ? cause.problems.map(({ message }) => withAdvice(message).replace(/^frontmatter/, "SKILL.md $&"))
        .join("; ")
      : String(fieldsOf(cause).message);
    const explained = await withMetadataKeys(problem, () => files["SKILL.md"]);
    throw new TypeError(`Cannot define ${name ? `the skill "${name}"` : "a skill"}: ${explained}`, { cause });
  }
}

function sizeOf(path: string, content: unknown): number {
  if (typeof content === "string") return new TextEncoder().encode(content).length;
  if (content instanceof Uint8Array) return content.length;
  throw new TypeError(`"${path}" must be text or a Uint8Array`);
}

/** The SDK must be told a skill's name before it parses the front matter. It then checks that the two agree. */
function nameIn(markdown: string): string | undefined {
  const name = /^["']?name["']?:[\s>|"'-]*([\w-]+)/m.exec(markdown)?.[1];
  return isKebabName(name) ? name : undefined;
}
