import type { Tool } from "@modelcontextprotocol/server";
import type { CapabilityInfo, Kit } from "../../contract/kit.ts";
import { type Jobs, jobsOf } from "../../contract/jobs.ts";
import { printLint } from "../../contract/lint.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { type CardSchemas, cardSchemas } from "./card-manifest.ts";
import { type CardResource, cardResources } from "./cards.ts";
import { groupedToolSet } from "./grouped-tool-set.ts";
import type { ToolOptions } from "./options.ts";
import { type ResultFormat, resultFormatOf } from "./result-format.ts";
import { prepareSkills, type ServedSkills, withSkillTools } from "./skills.ts";
import { toolOf } from "./tool.ts";
import { flatToolSet, type ToolSet } from "./tool-set.ts";

/**
 * A kit's tools, cards, skills and jobs, as MCP serves them. They are prepared once, and shared by all
 * callers.
 */
export interface ServedKit {
  source: Kit;
  tools: ToolSet;
  /** A tool as `tools/list` shows it. */
  definitionOf(info: CapabilityInfo): Tool;
  format: ResultFormat;
  cards: CardResource[];
  /** Undefined if there are no cards. */
  schemas: CardSchemas | undefined;
  /** Undefined if there are no skills. */
  skills: ServedSkills | undefined;
  /** Undefined if no resource has working states. */
  jobs: Jobs | undefined;
}

// Grouping is slow, and `registerKit` may run for each request.
const groupedToolSets = new WeakMap<Kit, ToolSet>();

/** Prepares a kit's tools and cards. Throws on options that can't be served, and prints lint's findings. */
export function prepareKit(kit: Kit, options: ToolOptions): ServedKit {
  const { tools = "flat", card } = options;
  if (tools !== "flat" && tools !== "grouped") {
    throw new TypeError('Cannot serve MCP: `tools` must be "flat" or "grouped"');
  }
  if (card && !card.uri) {
    throw new TypeError("Cannot serve MCP: `card` needs a fragment, such as defaultCard()");
  }
  checkSpelling("serve MCP", options, ["skills", "skillTools", "results", "toolResult", "minProtocol"]);
  const format = resultFormatOf(options);
  printLint(kit, options);
  const skills = prepareSkills(kit, options);
  const skillTools = options.skillTools === false ? undefined : skills?.tools;
  const ownTools = tools === "flat" ? flatToolSet(kit) : cached(groupedToolSets, kit, groupedToolSet);
  const definitions = new WeakMap<CapabilityInfo, Tool>();
  // A skill is for the model, so the person is shown no card of it.
  const define = (info: CapabilityInfo): Tool =>
    toolOf(info, skillTools?.get(info.name) ? undefined : card, format.isAlwaysStructured);
  return {
    source: kit,
    tools: skillTools ? withSkillTools(ownTools, skillTools) : ownTools,
    definitionOf: (info) => cached(definitions, info, define),
    format,
    skills,
    cards: cardResources(options),
    schemas: cardSchemas(kit, options),
    jobs: jobsOf(kit.list()),
  };
}

function cached<Key extends object, Value>(
  cache: WeakMap<Key, Value>,
  key: Key,
  create: (key: Key) => Value,
): Value {
  let value = cache.get(key);
  if (!value) cache.set(key, value = create(key));
  return value;
}
