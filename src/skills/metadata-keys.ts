import { skillEntry } from "@modelcontextprotocol/server/ext/skills";
import type { Awaitable } from "../base/awaitable.ts";
import { fieldsOf } from "../base/objects.ts";
import { quote } from "../base/text.ts";

/** If the SDK's message is about a skill's `metadata`, adds the keys whose values are not text. */
export async function withMetadataKeys(
  problem: string,
  readMarkdown: () => Awaitable<string | Uint8Array>,
): Promise<string> {
  if (!problem.includes("metadata must map")) return problem;
  // The SDK returns only front matter that is valid, and it does not check a field that it does not know.
  const markdown = (await new Response(await readMarkdown() as BodyInit).text())
    .replace(/^(["']?)(metadata|name|description|compatibility)\1 *:/gm, "unchecked-$2:")
    .replace("\n", "\nname: any\ndescription: any\n");
  const entry = await skillEntry("any", { "SKILL.md": markdown }).catch(() => undefined);
  const keys = Object.entries(fieldsOf(entry?.frontmatter["unchecked-metadata"]))
    .filter(([, value]) => typeof value !== "string").map(([key]) => quote(key));
  if (!keys.length) return problem;
  return problem.replace("to strings", () => `to strings (put the value of ${keys.join(" and ")} in quotes)`);
}
