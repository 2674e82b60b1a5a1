// Writes skills as a Claude Code plugin that is also an npm package.
import { lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { parseJson } from "../../base/json.ts";
import { fieldsOf } from "../../base/objects.ts";
import type { Skill } from "../../contract/skill.ts";
import { PACKAGE_NAME, pluginNameOf } from "../../skills/marketplace.ts";
import { isKebabName } from "../../skills/rules.ts";
import { writeFiles } from "./skills-folder.ts";

/** What the package is called, and where it is written. */
export interface PackOptions {
  name: string;
  version: string;
  description?: string;
  out: string;
}

/** The field of package.json that names the skills which `pack` wrote, and so may replace. */
const OWN_SKILLS = "chatKitSkills";
const PLUGIN_JSON = ".claude-plugin/plugin.json";

/** What is wrong with the options for packing `source`, if anything. */
export function packOptionsError(source: string, { name, version, out }: PackOptions): string | undefined {
  const isInSource = `${resolve(out)}${sep}`.startsWith(`${resolve(source)}${sep}`);
  if (isInSource) return "--out must be outside the folder of the skills, or the next pack would read it too";
  if (!pluginNameOf(name)) return `--name must be ${PACKAGE_NAME}`;
  if (!/^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[\w.-]+)?$/.test(version)) return "--version must be like 1.0.0";
}

/** Writes the package. Throws, before it writes anything, if that would replace what it did not write. */
export function pack(
  skills: Pick<Skill, "name" | "files">[],
  { name, version, description, out }: PackOptions,
): void {
  const names = skills.map((skill) => skill.name);
  const duplicate = names.find((one, index) => names.indexOf(one) < index);
  if (duplicate) throw new Error(`Cannot pack: two skills are named "${duplicate}"`);

  const kindAt = (path: string) => lstatSync(join(out, path), { throwIfNoEntry: false });
  const read = (path: string): Record<string, unknown> =>
    kindAt(path)?.isFile()
      ? fieldsOf(parseJson(new TextDecoder().decode(readFileSync(join(out, path)))))
      : {};
  const earlier = read("package.json");
  const earlierSkills = Array.isArray(earlier[OWN_SKILLS])
    ? earlier[OWN_SKILLS].filter(isKebabName)
    : undefined;
  const folderOf = (skill: string): string => `skills/${skill}`;
  const own = earlierSkills ? ["package.json", PLUGIN_JSON, ...earlierSkills.map(folderOf)] : [];

  const link = ["skills", ".claude-plugin", PLUGIN_JSON].find((path) => kindAt(path)?.isSymbolicLink());
  const foreign = link ??
    ["package.json", PLUGIN_JSON, ...names.map(folderOf)].find((path) => kindAt(path) && !own.includes(path));
  if (foreign) {
    throw new Error(`Cannot pack into ${out}: pack did not write its ${foreign}. Name another --out.`);
  }

  // Fields that a person has added, such as a licence, stay.
  const write = (path: string, fields: object): void =>
    writeFileSync(join(out, path), `${JSON.stringify({ ...read(path), ...fields }, null, 2)}\n`);
  const about = { version, ...description && { description } };
  const files = [...new Set([".claude-plugin", "skills", ...[earlier.files ?? []].flat()])];
  mkdirSync(join(out, ".claude-plugin"), { recursive: true });
  // package.json lists both the old and the new skills until the end, so that an interrupted pack can be repeated.
  write("package.json", {
    name,
    ...about,
    files,
    [OWN_SKILLS]: [...new Set([...earlierSkills ?? [], ...names])],
  });
  write(PLUGIN_JSON, { name: pluginNameOf(name), ...about });
  for (const skill of earlierSkills ?? []) {
    rmSync(join(out, folderOf(skill)), { recursive: true, force: true });
  }
  for (const skill of skills) writeFiles(join(out, folderOf(skill.name)), skill.files);
  write("package.json", { [OWN_SKILLS]: names });
}
