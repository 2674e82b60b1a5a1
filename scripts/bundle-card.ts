// Bundles the card's browser code into src/card/generated/, since neither Node nor JSR can import text.
// With --check it writes nothing, and fails if what is there is out of date.

import { minify } from "terser";

const ENTRIES = { "in-host": ["in-host.ts", "card.css"], "on-page": ["on-page.tsx", "page.css"] };
const NOTICE = "/*! Includes Superfine. MIT License. Copyright (c) Jorge Bucaran */";
/** Common properties that are never in a message or a schema, so that their names can be shortened. */
const INTERNAL =
  `awaited capabilityOf chosen discriminator draft envelope getSnapshot guardsNull holders initial
  isFilter isIncomplete isSettling leftEmpty nullable onPress ownView redraw refreshError standsAlone touched variants`;
const root = new URL("../", import.meta.url);

async function bundle(file: string): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["bundle", "--quiet", "--platform=browser", "--minify", `src/card/browser/${file}`],
    cwd: root,
  }).output();
  if (!success) throw new Error(`Cannot bundle ${file}:\n${new TextDecoder().decode(stderr)}`);
  const bundled = new TextDecoder().decode(stdout).trim();
  // The card has a budget, and a second minifier saves another five per cent.
  const text = file.endsWith(".css") ? bundled : (await minify(bundled, {
    module: true,
    compress: { passes: 3 },
    mangle: { properties: { regex: `^(${INTERNAL.replace(/\s+/g, "|")})$` } },
  })).code!;
  if (/<\/(script|style)|<!--/i.test(text)) {
    throw new Error(`Cannot inline ${file}: it would end its own element`);
  }
  return text;
}

for (const [name, [code, styles]] of Object.entries(ENTRIES)) {
  // One at a time: Deno fetches esbuild on first use, and two that do so at once can fail.
  const script = await bundle(code) + NOTICE;
  const style = await bundle(styles);
  const source = `// deno-fmt-ignore-file
// Generated from src/card/browser/ by \`deno task bundle\`. Do not edit.

/** The page's script. */
export const SCRIPT: string = ${JSON.stringify(script)};

/** The page's style sheet. */
export const STYLE: string = ${JSON.stringify(style)};
`;
  const path = `src/card/generated/${name}.ts`;
  const file = new URL(path, root);
  if (!Deno.args.includes("--check")) {
    await Deno.writeTextFile(file, source);
    console.log(`${path}: ${script.length} characters of script, ${style.length} of style`);
  } else if (source !== await Deno.readTextFile(file).catch(() => "")) {
    console.error(`${path} is out of date: run \`deno task bundle\``);
    Deno.exitCode = 1;
  }
}
