// Where skills join an MCP server. Each skill brings the code that serves it, so that a server with no skills
// loads none of that code.
import type { McpServer, ServerContext, ServerExtension } from "@modelcontextprotocol/server";
import { fieldsOf } from "../../base/objects.ts";
import type { CapabilityInfo, Kit } from "../../contract/kit.ts";
import type { Skill } from "../../contract/skill.ts";
import type { ToolOptions } from "./options.ts";
import { flatToolSet, type ToolSet } from "./tool-set.ts";

/** The key under which a skill keeps its `ServeSkills`. It is the same in every copy of the library. */
export const SERVE: unique symbol = Symbol.for("@afford/chat-kit/serve-skills");

/** Prepares skills for the callers of a kit. */
export type ServeSkills = (skills: readonly Skill[], kit: Kit, isGrouped: boolean) => ServedSkills;

/** The skills of one server. */
export interface ServedSkills {
  /** A kit of `skill_list` and `skill_get`. */
  tools: Kit;
  /** The SDK's extension. `visibleTo` gives the capabilities that a request's caller may see. */
  extension(
    visibleTo: (context: ServerContext) => Promise<CapabilityInfo[]>,
  ): ServerExtension & { attach(server: McpServer): void };
}

/** Prepares the option `skills`. Undefined if there are none. */
export function prepareSkills(kit: Kit, { skills = [], tools }: ToolOptions): ServedSkills | undefined {
  // `[await loadSkills(folder), another]` is an easy mistake with only one meaning, so it is accepted.
  const all = [skills].flat(2) as (Skill & { [SERVE]: ServeSkills })[];
  if (!all.every((skill) => SERVE in fieldsOf(skill))) {
    throw new TypeError(
      "Cannot serve MCP: `skills` must hold the results of skillOf(), await defineSkill() or await loadSkills()",
    );
  }
  return all[0]?.[SERVE](all, kit, tools === "grouped");
}

/** A kit's tools, and then the tools that read skills. Throws if a name is taken. */
export function withSkillTools(tools: ToolSet, skillTools: Kit): ToolSet {
  const taken = tools.list().find(({ name }) => skillTools.get(name));
  if (taken) {
    throw new TypeError(
      `Cannot serve skills: the kit already has a tool named "${taken.name}"; rename it, or set \`skillTools: false\``,
    );
  }
  const added = flatToolSet(skillTools);
  const ownerOf = (name: string): ToolSet => skillTools.get(name) ? added : tools;
  return {
    ...tools,
    list: () => [...tools.list(), ...added.list()],
    listFor: async (auth) => [...await tools.listFor(auth), ...added.list()],
    capabilityOf: (name, args) => ownerOf(name).capabilityOf(name, args),
    run: (name, ...rest) => ownerOf(name).run(name, ...rest),
  };
}
