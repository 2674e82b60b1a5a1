import type { Tool } from "@modelcontextprotocol/server";
import { CONFIRM_TOOL } from "../../contract/card-manifest.ts";
import type { CapabilityInfo, Kit } from "../../contract/kit.ts";
import { type Jobs, jobsOf } from "../../contract/jobs.ts";
import { printLint } from "../../contract/lint.ts";
import { checkConfirmOptions, type LinkSetting } from "../../contract/model/confirmation.ts";
import { kitForModel } from "../../contract/model/model-kit.ts";
import { checkSpelling } from "../../schema/check-spelling.ts";
import { type CardSchemas, cardSchemas } from "./card-manifest.ts";
import { type CardResource, cardResources } from "./cards.ts";
import { CONFIRM_TOOL_DEFINITION } from "./confirm/card-tool.ts";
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
  /** The result of `tools/list` for a caller who may see these tools. */
  listOf(visible: CapabilityInfo[], drawsCards: boolean): { tools: Tool[] };
  /** Whether a tool's results are drawn as a card. */
  hasCard(tool: string): boolean;
  /** Whether the kit has the tool through which a card confirms. */
  confirmsOnCards: boolean;
  /** Who confirms, and where a person is sent if their client can't ask them. */
  links: LinkSetting;
  format: ResultFormat;
  cards: CardResource[];
  /** Undefined if there are no cards. */
  schemas: CardSchemas | undefined;
  /** Undefined if there are no skills. */
  skills: ServedSkills | undefined;
  /** Undefined if no resource has working states. */
  jobs: Jobs | undefined;
}

/** The options whose misspelling would go unnoticed. */
const QUIET_OPTIONS = [
  "skills",
  "skillTools",
  "results",
  "toolResult",
  "minProtocol",
  "confirmBy",
  "approvalUrl",
];

// Grouping is slow, and `registerKit` may run for each request.
const groupedToolSets = { person: new WeakMap<Kit, ToolSet>(), model: new WeakMap<Kit, ToolSet>() };

/** Prepares a kit's tools and cards. Throws on options that can't be served, and prints lint's findings. */
export function prepareKit(kit: Kit, options: ToolOptions): ServedKit {
  const { tools = "flat", card, confirmBy = "person", approvalUrl } = options;
  if (tools !== "flat" && tools !== "grouped") {
    throw new TypeError('Cannot serve MCP: `tools` must be "flat" or "grouped"');
  }
  if (card && !card.uri) {
    throw new TypeError("Cannot serve MCP: `card` needs a fragment, such as defaultCard()");
  }
  checkSpelling("serve MCP", options, QUIET_OPTIONS);
  checkConfirmOptions("serve MCP", options);
  const format = resultFormatOf(options);
  printLint(kit, options);
  const skills = prepareSkills(kit, options);
  const skillTools = options.skillTools === false ? undefined : skills?.tools;
  const forModel = kitForModel(kit, options);
  const ownTools = tools === "flat"
    ? flatToolSet(forModel)
    : cached(groupedToolSets[confirmBy], kit, () => groupedToolSet(forModel));
  const definitions = new WeakMap<CapabilityInfo, Tool>();
  // A skill is for the model, so the person is shown no card of it.
  const define = (info: CapabilityInfo): Tool =>
    toolOf(info, skillTools?.get(info.name) ? undefined : card, format.isAlwaysStructured);
  const definitionOf = (info: CapabilityInfo): Tool => cached(definitions, info, define);
  const schemas = cardSchemas(kit, options);
  const confirmsOnCards = !!schemas && confirmBy === "person" && kit.list().some(({ confirms }) => confirms);
  if (confirmsOnCards && kit.get(CONFIRM_TOOL)) {
    throw new TypeError(
      `Cannot serve MCP: cards need the tool name "${CONFIRM_TOOL}"; rename that capability`,
    );
  }
  const withOwnCard = new Set(ownTools.list().filter(({ ui }) => ui).map(({ name }) => name));
  return {
    source: kit,
    tools: skillTools ? withSkillTools(ownTools, skillTools) : ownTools,
    definitionOf,
    listOf: (visible, drawsCards) => ({
      tools: [
        ...visible.map(definitionOf),
        ...confirmsOnCards && drawsCards ? [CONFIRM_TOOL_DEFINITION] : [],
      ],
    }),
    hasCard: (tool) => !!card || withOwnCard.has(tool),
    confirmsOnCards,
    links: { kit, confirmBy, approvalUrl, capabilityOf: ownTools.capabilityOf, asTool: ownTools.asTool },
    format,
    skills,
    cards: cardResources(options),
    schemas,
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
