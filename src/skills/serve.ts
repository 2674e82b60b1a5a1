// Serves skills through the SDK's extension, and through two tools. Both read the same files for a caller.
import type { ServerContext } from "@modelcontextprotocol/server";
import {
  type Skill as Entry,
  SkillsExtension,
  type SkillSource,
} from "@modelcontextprotocol/server/ext/skills";
import type { Awaitable } from "../base/awaitable.ts";
import type { CapabilityInfo } from "../contract/kit.ts";
import type { Skill } from "../contract/skill.ts";
import { SERVE, type ServeSkills } from "../surfaces/mcp/skills.ts";
import { contentOf } from "./content.ts";
import { pathOf } from "./rules.ts";
import { skillTools } from "./tools.ts";

/** What a skill may depend on: the capabilities that its caller may see, and how those tools are named. */
export interface Caller {
  capabilities: CapabilityInfo[];
  isGrouped: boolean;
}

/** A skill as one caller gets it: its files, and the SDK's entry with their digests. */
export interface ServedSkill {
  entry: Entry;
  files: Skill["files"];
}

const FOR_CALLER: unique symbol = Symbol.for("@afford/chat-kit/skill-for-caller");

type Servable = Skill & { [FOR_CALLER](caller: Caller): Awaitable<ServedSkill> };

/** Adds the hidden members that the `skills` option needs in order to serve a skill. */
export function servable(skill: Skill, forCaller: Servable[typeof FOR_CALLER]): Skill {
  return { ...skill, ...{ [SERVE]: serveSkills, [FOR_CALLER]: forCaller } };
}

const serveSkills: ServeSkills = (given, kit, isGrouped) => {
  const skills = given as Servable[]; // `servable` adds SERVE and FOR_CALLER together
  const duplicate = skills.find(({ name }, index) =>
    skills.findIndex((other) => other.name === name) < index
  );
  if (duplicate) throw new TypeError(`Cannot serve skills: two are named "${duplicate.name}"; rename one`);

  const servedTo = (skill: Skill, capabilities: CapabilityInfo[]): Awaitable<ServedSkill> =>
    (skill as Servable)[FOR_CALLER]({ capabilities, isGrouped });

  function sourceFor(visibleTo: (context: ServerContext) => Promise<CapabilityInfo[]>): SkillSource {
    async function servedAt(uri: string, context: ServerContext): Promise<ServedSkill | undefined> {
      const capabilities = await visibleTo(context);
      const skill = skills.find(({ name }) => uri.startsWith(`skill://${name}/`));
      return skill && servedTo(skill, capabilities);
    }
    return {
      async list(_, context) {
        const capabilities = await visibleTo(context);
        const served = await Promise.all(skills.map((skill) => servedTo(skill, capabilities)));
        return { skills: served.map(({ entry }) => entry) };
      },
      async get(uri, context) {
        const served = await servedAt(uri, context);
        return served?.entry.uri === uri ? served.entry : undefined;
      },
      async read(uri, context) {
        const served = await servedAt(uri, context);
        const isListed = (served?.entry.resources as { uri: string }[] | undefined)?.some((one) =>
          one.uri === uri
        );
        return isListed ? contentOf(served!.files, pathOf(uri, served!.entry.uri)) : undefined;
      },
      listResources: () =>
        Promise.resolve(skills.map(({ name, description }) => (
          { uri: `skill://${name}/SKILL.md`, name, description, mimeType: "text/markdown" }
        ))),
    };
  }

  return {
    tools: skillTools(
      skills,
      kit,
      async (skill, capabilities) => (await servedTo(skill, capabilities)).files,
    ),
    extension: (visibleTo) => new SkillsExtension({ source: sourceFor(visibleTo) }),
  };
};
