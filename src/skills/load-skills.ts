import {
  SkillCatalogError,
  type SkillFiles,
  SkillsExtension,
  type SkillWarning,
} from "@modelcontextprotocol/server/ext/skills";
import type { Skill } from "../contract/skill.ts";
import { defineSkill } from "./define-skill.ts";
import { withMetadataKeys } from "./metadata-keys.ts";
import { isJunkFile, pathOf, withAdvice } from "./rules.ts";

/**
 * Reads the skills in a folder, each in `<name>/SKILL.md` with any files beside it. They are read once, and
 * kept in memory. Rejects if the folder has no skills or has an invalid one, and names the file and the problem.
 *
 * @example
 * ```ts
 * import { loadSkills } from "@afford/chat-kit/skills";
 *
 * const skills = await loadSkills(new URL("./skills", import.meta.url));
 * ```
 */
export async function loadSkills(folder: string | URL): Promise<Skill[]> {
  // These are loaded here, so that the rest of this entry runs where there is no file system.
  const { nodeSkillFiles } = await import("@modelcontextprotocol/server/ext/skills/node");
  const path = typeof folder === "string" ? folder : (await import("node:url")).fileURLToPath(folder);
  const disk = nodeSkillFiles(path);

  const warnings: SkillWarning[] = [];
  const catalog = await SkillsExtension.load(withoutJunk(disk), {
    onWarning: (warning) => warnings.push(warning),
  }).catch(
    (error) => Promise.reject(error instanceof SkillCatalogError ? cannotLoad(path, error.problems) : error),
  );
  const folders = catalog.entries.map(({ uri }) =>
    decodeURIComponent(uri.slice("skill://".length, -"SKILL.md".length))
  );
  // The SDK skips a broken skill with a warning. For the skills that it keeps, `defineSkill` does the checking.
  const problems = warnings.filter((warning) => !folders.some((kept) => isOwnedBy(kept, warning.path)));
  if (problems.length) {
    const explained = problems.map(async ({ path, message }) => ({
      path,
      message: await withMetadataKeys(message, () => disk.read(path)),
    }));
    throw cannotLoad(path, await Promise.all(explained));
  }

  const skills: Skill[] = [];
  for (const [index, { uri, resources }] of catalog.entries.entries()) {
    const files: [string, Uint8Array][] = [];
    for (const resource of resources as { uri: string }[]) {
      const file = pathOf(resource.uri, uri);
      files.push([file, await disk.read(folders[index] + file)]);
    }
    skills.push(await defineSkill({ files: Object.fromEntries(files) }));
  }
  return skills;
}

/** Hides junk files and installed packages, so that they are neither read nor searched for skills. */
function withoutJunk(disk: SkillFiles): SkillFiles {
  return {
    ...disk,
    list: async (folder) =>
      (await disk.list(folder)).filter(({ name, kind }) =>
        name !== "node_modules" && !isJunkFile(kind === "directory" ? `${name}/` : name)
      ),
  };
}

/** Whether a path belongs to the skill in a folder, and not to a skill inside that one. */
function isOwnedBy(folder: string, path: string): boolean {
  return `${path}/`.startsWith(folder) && !path.endsWith("/SKILL.md");
}

function cannotLoad(folder: string, problems: readonly SkillWarning[]): Error {
  // A folder whose only skill is broken also has "no skills found", about its root.
  const lines = problems.filter(({ path }) => path !== "." || problems.length === 1).map((
    { path, message },
  ) => `${path === "." ? "" : `${path}: `}${withAdvice(message)}`);
  return new Error(`Cannot load the skills in ${folder}: ${lines.join("; ")}`);
}
