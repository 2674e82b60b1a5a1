// Copies templates/starter/ into src/commands/init/generated/, since neither Node nor JSR can import text.
// It also copies what `init` needs of package.json, since JSR's tarball for npm replaces that file.
// With --check it writes nothing, and fails if what is there is out of date.

import chatKit from "../package.json" with { type: "json" };

const TARGET = "src/commands/init/generated/";
/** Deno needs these comments to check the template here. In a project, TypeScript finds the types itself. */
const DENO_TYPES = /^\/\/ @ts-types=.*\n/gm;
const root = new URL("../", import.meta.url);
const template = new URL("templates/starter/", root);

// Git leaves out what is ignored, such as the database of someone who ran the template in place.
const { success, stdout } = await new Deno.Command("git", {
  args: ["ls-files", "-z", "--cached", "--others", "--exclude-standard"],
  cwd: template,
  stderr: "inherit",
}).output();
if (!success) throw new Error("Cannot list the files of templates/starter/");

const paths = new TextDecoder().decode(stdout).split("\0").filter(Boolean).sort();
const entries = paths.map((path) => {
  const text = Deno.readTextFileSync(new URL(path, template)).replaceAll("\r\n", "\n");
  return `  ${JSON.stringify(path)}: ${JSON.stringify(text.replace(DENO_TYPES, ""))},\n`;
});
const starter = `// deno-fmt-ignore-file
// Generated from templates/starter/ by \`deno task starter\`. Do not edit.

/** The text of each of the starter's files, by its path. */
export const STARTER: Record<string, string> = {
${entries.join("")}};
`;

// A project gets the ranges that chat-kit is tested with. The peer ranges also allow a zod and an Express that
// are too old for the starter's code.
function ranges(...names: (keyof typeof chatKit.devDependencies)[]): string {
  const pairs = names.map((name) => [name, chatKit.devDependencies[name]]);
  return JSON.stringify(Object.fromEntries(pairs), null, 2);
}

const dependencies = ranges("@modelcontextprotocol/server", "express", "zod");
const devDependencies = ranges(
  "@modelcontextprotocol/client",
  "@types/express",
  "@types/node",
  "chokidar",
  "typescript",
);
const versions = `// deno-fmt-ignore-file
// Generated from package.json by \`deno task starter\`. Do not edit.

export const NAME: string = "${chatKit.name}";
export const VERSION: string = "${chatKit.version}";

/** What a new project depends on, beside chat-kit. */
export const DEPENDENCIES: Record<string, string> = ${dependencies};
export const DEV_DEPENDENCIES: Record<string, string> = ${devDependencies};
`;

for (const [name, source] of [["starter.ts", starter], ["versions.ts", versions]]) {
  const file = new URL(TARGET + name, root);
  if (!Deno.args.includes("--check")) {
    await Deno.writeTextFile(file, source);
    console.log(`Wrote ${TARGET}${name}`);
  } else if (source !== await Deno.readTextFile(file).catch(() => "")) {
    console.error(`${TARGET}${name} is out of date: run \`deno task starter\``);
    Deno.exitCode = 1;
  }
}
