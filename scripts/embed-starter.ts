// Copies templates/starter/ into src/commands/init/generated/, since neither Node nor JSR can import text.
// With --check it writes nothing, and fails if what is there is out of date.

const TARGET = "src/commands/init/generated/starter.ts";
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
const source = `// deno-fmt-ignore-file
// Generated from templates/starter/ by \`deno task starter\`. Do not edit.

/** The text of each of the starter's files, by its path. */
export const STARTER: Record<string, string> = {
${entries.join("")}};
`;

const file = new URL(TARGET, root);
if (!Deno.args.includes("--check")) {
  await Deno.writeTextFile(file, source);
  console.log(`${TARGET}: ${paths.length} files`);
} else if (source !== await Deno.readTextFile(file).catch(() => "")) {
  console.error(`${TARGET} is out of date: run \`deno task starter\``);
  Deno.exitCode = 1;
}
