// Bundles the browser code of the card and of the workbench into their generated/ folders, since neither Node nor
// JSR can import text.
// With --check it writes nothing, and fails if what is there is out of date.

const ENTRIES = [
  ["ui/card", "in-host", "in-host.ts", "card.css"],
  ["ui/card", "on-page", "on-page.tsx", "page.css"],
  ["commands/dev", "page", "main.tsx", "page.css"],
];
/** The other packages in the workbench's script. The client's licence is that of its `core` package too. */
const IN_WORKBENCH = [
  "@modelcontextprotocol/ext-apps",
  "@modelcontextprotocol/client",
  "zod",
];
const NOTICE = "/*! Includes Preact. MIT License. Copyright (c) 2015-present Jason Miller */";
const root = new URL("../", import.meta.url);

async function bundle(folder: string, file: string): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["bundle", "--quiet", "--platform=browser", "--minify", `src/${folder}/browser/${file}`],
    cwd: root,
  }).output();
  if (!success) throw new Error(`Cannot bundle ${file}:\n${new TextDecoder().decode(stderr)}`);
  const text = new TextDecoder().decode(stdout).trim();
  if (folder === "ui/card" && /<\/(script|style)|<!--/i.test(text)) {
    throw new Error(`Cannot inline ${file}: it would end its own element`);
  }
  return text;
}

/** The licences of some packages, in full, as a comment. Packages that have the same text share it. */
async function licences(packages: string[]): Promise<string> {
  const names = new Map<string, string[]>();
  for (const name of packages) {
    const folder = new RegExp(`^.*/${name}/(\\d[^/]*/)?`).exec(import.meta.resolve(name))![0];
    const text = (await Deno.readTextFile(new URL("LICENSE", folder))).trim();
    names.set(text, [...names.get(text) ?? [], name]);
  }
  return [...names].map(([text, shared]) => `\n/*! Includes ${shared.join(", ")}:\n\n${text}\n*/`).join("");
}

for (const [folder, name, code, styles] of ENTRIES) {
  // One at a time: Deno fetches esbuild on first use, and two that do so at once can fail.
  const script = await bundle(folder, code) + NOTICE +
    (folder === "ui/card" ? "" : await licences(IN_WORKBENCH));
  const style = await bundle(folder, styles);
  const source = `// deno-fmt-ignore-file
// Generated from src/${folder}/browser/ by \`deno task bundle\`. Do not edit.

/** The page's script. */
export const SCRIPT: string = ${JSON.stringify(script)};

/** The page's style sheet. */
export const STYLE: string = ${JSON.stringify(style)};
`;
  const path = `src/${folder}/generated/${name}.ts`;
  const file = new URL(path, root);
  if (!Deno.args.includes("--check")) {
    await Deno.writeTextFile(file, source);
    console.log(`${path}: ${script.length} characters of script, ${style.length} of style`);
  } else if (source !== await Deno.readTextFile(file).catch(() => "")) {
    console.error(`${path} is out of date: run \`deno task bundle\``);
    Deno.exitCode = 1;
  }
}
