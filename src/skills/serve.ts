// Serves skills through the SDK's extension, and through two tools. Both read the same files for a caller.
import type { ServerContext } from "@modelcontextprotocol/server";
import {
  type Skill as Entry,
  SkillsExtension,
  type SkillSource,
} from "@modelcontextprotocol/server/ext/skills";
import type { Awaitable } from "../base/awaitable.ts";
import type { CapabilityInfo } from "../core/contract/kit.ts";
import type { Skill } from "../core/contract/skill.ts";
import { SERVE, type ServeSkills } from "../mcp/skills.ts";
import { contentOf } from "./content.ts";
import { pathOf } from "./rules.ts";
import { skillTools } from "./tools.ts";

/** What a skill may depend on: what its reader may see, and how those tools are named. */
export interface Reader {
  capabilities: CapabilityInfo[];
  isGrouped: boolean;
}

/** A skill as one reader gets it: its files, and the SDK's entry with their digests. */
export interface Edition {
  entry: Entry;
  files: Skill["files"];
}

const EDITION: unique symbol = Symbol.for("@afford/chat-kit/skill-edition");

type Servable = Skill & { [EDITION](reader: Reader): Awaitable<Edition> };

/** Makes a skill one that the `skills` option takes. */
export function servable(skill: Skill, editionFor: Servable[typeof EDITION]): Skill {
  return { ...skill, ...{ [SERVE]: serveSkills, [EDITION]: editionFor } };
}

const serveSkills: ServeSkills = (given, kit, isGrouped) => {
  const skills = given as Servable[];
  const twin = skills.find(({ name }, index) => skills.findIndex((other) => other.name === name) < index);
  if (twin) throw new TypeError(`Cannot serve skills: two are named "${twin.name}"; rename one`);

  const editionOf = (skill: Skill, capabilities: CapabilityInfo[]): Awaitable<Edition> =>
    (skill as Servable)[EDITION]({ capabilities, isGrouped });

  function sourceFor(visibleTo: (context: ServerContext) => Promise<CapabilityInfo[]>): SkillSource {
    async function editionAt(uri: string, context: ServerContext): Promise<Edition | undefined> {
      const capabilities = await visibleTo(context);
      const skill = skills.find(({ name }) => uri.startsWith(`skill://${name}/`));
      return skill && editionOf(skill, capabilities);
    }
    return {
      async list(_, context) {
        const capabilities = await visibleTo(context);
        const editions = await Promise.all(skills.map((skill) => editionOf(skill, capabilities)));
        return { skills: editions.map(({ entry }) => entry) };
      },
      async get(uri, context) {
        const edition = await editionAt(uri, context);
        return edition?.entry.uri === uri ? edition.entry : undefined;
      },
      async read(uri, context) {
        const edition = await editionAt(uri, context);
        const isListed = (edition?.entry.resources as { uri: string }[] | undefined)?.some((one) =>
          one.uri === uri
        );
        return isListed ? contentOf(edition!.files, pathOf(uri, edition!.entry.uri)) : undefined;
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
      async (skill, capabilities) => (await editionOf(skill, capabilities)).files,
    ),
    extension: (visibleTo) => new SkillsExtension({ source: sourceFor(visibleTo) }),
  };
};
