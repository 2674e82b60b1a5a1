// The rules that let a skill be installed on any machine. The SDK checks its front matter.
import { quote } from "../base/text.ts";

// The limits of the skills extension, which every client can be expected to accept.
const MAX_FILES = 512;
const MAX_MIB = 16;

/** Whether a name fits a skill, a plugin or a marketplace. */
export function isKebabName(name: unknown): name is string {
  return typeof name === "string" && name.length <= 64 && /^[a-z\d]+(-[a-z\d]+)*$/.test(name);
}

/** What `isKebabName` asks for, in words. */
export const KEBAB_NAME = "1 to 64 lower-case letters, digits and single hyphens";

/** Throws if a skill's files are too many or too large, or if a path could leave its folder or collide with another. */
export function checkFiles(files: { path: string; size: number }[]): void {
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (files.length > MAX_FILES) {
    throw new Error(`it has ${files.length} files, and the limit is ${MAX_FILES}`);
  }
  if (bytes > MAX_MIB * 2 ** 20) throw new Error(`it has ${bytes} bytes, and the limit is ${MAX_MIB} MiB`);

  // macOS and Windows treat paths that differ only in case as the same path.
  const folded = files.map(({ path }) => path.normalize().toLowerCase());
  for (const [index, { path }] of files.entries()) {
    if (!path.split("/").every(isPlainName)) {
      throw new Error(
        `the path ${
          quote(path)
        } could lead out of its folder, or would not work on every system. ${PLAIN_NAME}`,
      );
    }
    const other = folded.findIndex((one, at) => at !== index && `${one}/`.startsWith(`${folded[index]}/`));
    if (other >= 0) throw new Error(`the paths ${quote(path)} and ${quote(files[other].path)} collide`);
  }
}

const PLAIN_NAME =
  "A name may have no backslash or colon, must not end in a dot or a space, and must not be .git";

/** Windows reads a backslash and a colon as parts of a path, and drops a final dot. Git runs hooks from `.git`. */
function isPlainName(name: string): boolean {
  return !/^$|^\.git$|[. ]$|[\\:\p{Cc}]/iu.test(name);
}

/** Whether a file is what a desktop, an editor or Python has left in a skill's folder. */
export function isJunkFile(path: string): boolean {
  return /(^|\/)(\.DS_Store$|Thumbs\.db$|__pycache__\/)|~$/.test(path);
}

/** The SDK's message about a problem in a skill, with advice on how to fix it. */
export function withAdvice(problem: string): string {
  if (problem.includes("at the root")) return "this folder is one skill; name the folder that holds it";
  const advice = problem.includes("must begin with")
    ? ", with nothing before it or after it"
    : /unexpected text|must contain string/.test(problem)
    ? "; put a value in quotes unless it is plain words"
    : "";
  return problem.replace(/ \((skill )?skipped\)$/, "") + advice;
}

/** The path of a file in its skill's folder, from its URI and that of the skill's SKILL.md. */
export function pathOf(fileUri: string, skillUri: string): string {
  const folder = new URL(".", skillUri).href;
  return decodeURIComponent(new URL(fileUri).href.slice(folder.length));
}
