import { skillEntry } from "@modelcontextprotocol/server/ext/skills";
import type { Kit } from "../contract/kit.ts";
import type { Skill } from "../contract/skill.ts";
import { guideOf } from "./guide.ts";
import { isKebabName, KEBAB_NAME } from "./rules.ts";
import { type Caller, servable } from "./serve.ts";

const MAX_DESCRIPTION_LENGTH = 1024;

/**
 * Writes a skill from a kit's declarations. It describes each lifecycle, and how confirmation, idempotency keys
 * and waiting work. A served copy names only the tools that its caller may see, while `files` names every tool.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { serveKitStdio } from "@afford/chat-kit/mcp";
 * import { skillOf } from "@afford/chat-kit/skills";
 *
 * declare const kit: Kit;
 *
 * const skill = skillOf(kit, { name: "expenses", description: "Use it to submit, review or pay expenses." });
 * serveKitStdio(kit, { name: "expenses", version: "1.0.0", skills: [skill] });
 * ```
 */
export function skillOf(kit: Kit, { name, description }: { name: string; description: string }): Skill {
  if (!isKebabName(name)) {
    throw new TypeError(`Cannot define the skill "${name}": its name must be ${KEBAB_NAME}`);
  }
  if (
    typeof description !== "string" || !description.trim() || [...description].length > MAX_DESCRIPTION_LENGTH
  ) {
    throw new TypeError(
      `Cannot define the skill "${name}": it needs a description of 1 to ${MAX_DESCRIPTION_LENGTH} characters`,
    );
  }
  // A JSON string is also a valid YAML string.
  const frontMatter = `---\nname: ${JSON.stringify(name)}\ndescription: ${
    JSON.stringify(description)
  }\n---\n`;

  function filesFor({ capabilities, isGrouped }: Caller): Skill["files"] {
    const own = capabilities.filter((info) => kit.get(info.name));
    return { "SKILL.md": `${frontMatter}\n${guideOf(own, isGrouped)}` };
  }

  const whole = filesFor({ capabilities: kit.list(), isGrouped: false });
  return servable({ name, description, files: whole }, async (caller) => {
    const files = filesFor(caller);
    return { files, entry: await skillEntry(name, files) };
  });
}
