import { pick } from "../base/objects.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { type CapabilityInfo, type Kit, localName } from "./kit.ts";
import { byName, groupOf } from "./groups.ts";

/** What a person or a model needs in order to call one capability. */
export interface HelpEntry
  extends Pick<CapabilityInfo, "name" | "title" | "description" | "from" | "to" | "confirms"> {
  /** The grouped tool that it belongs to. */
  group?: string;
  /** Its name within that tool. */
  action?: string;
  /** The arguments that must be given. */
  required: string[];
  /** All its arguments. */
  input_schema: JsonSchema;
  /** Sample arguments. */
  examples: Record<string, unknown>[];
}

/** Help for each capability, sorted by name. */
export function helpOf(kit: Pick<Kit, "list">): HelpEntry[] {
  return kit.list().map((info): HelpEntry => ({
    ...pick(info, ["name", "title", "description", "from", "to", "confirms", "input_schema"]),
    ...groupOf(info) && { group: groupOf(info), action: localName(info) },
    required: [...info.input_schema.required ?? []],
    examples: info.examples ?? [],
  })).sort(byName);
}

/** Help as Markdown. */
export function renderHelp(entries: readonly HelpEntry[]): string {
  const code = (names: string[]): string => names.map((name) => `\`${name}\``).join(", ");
  const block = (value: unknown): string => `\`\`\`json\n${JSON.stringify(value)}\n\`\`\``;
  return entries.map(({ name, title, description, from, to, confirms, required, input_schema, examples }) =>
    [
      `## ${name}`,
      description === title ? title : `${title}: ${description}`,
      from && `Runs from ${code(from)}, and ${to ? `leads to ${code(to)}` : "keeps that state"}.`,
      confirms && "Asks the person to confirm.",
      `Required: ${code(required) || "nothing"}.`,
      `Input schema:\n\n${block(input_schema)}`,
      ...examples.map((example) => `Example:\n\n${block(example)}`),
    ].filter(Boolean).join("\n\n") + "\n"
  ).join("\n");
}
