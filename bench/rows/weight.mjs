// What the package puts on disk and in a bundle. Nothing here is timed.
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { install, pack } from "../../tests/slow/support/packages.ts";
import { withoutProfile } from "../harness/compare.mjs";

const KB = 1000;
const CORE_PROGRAM = readFileSync(new URL("../work/core-program.mjs", import.meta.url), "utf8");

/** The sum of the files' lengths, which does not depend on the file system's block size. */
function sizeOf(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile()
  );
  return files.reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0);
}

function countPackages(project) {
  const { packages } = JSON.parse(readFileSync(join(project, "package-lock.json")));
  return Object.keys(packages).filter(Boolean).length;
}

/** A minified bundle for a browser. It includes the dependencies, unless `options` has them as external. */
async function bundle(project, contents, options) {
  const { outputFiles: [{ text }] } = await build({
    stdin: { contents, resolveDir: project },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
    ...options,
  });
  return text;
}

/** The bundle of the core program, once it has been seen to work. */
async function bundleProgram(project) {
  const input = await bundle(project, CORE_PROGRAM);
  const printed = execFileSync(process.execPath, ["--input-type=module"], { input, encoding: "utf8" });
  if (printed !== "paid\n") throw new Error(`The bundled program printed "${printed}", and not "paid"`);
  return input;
}

const gzipped = (text) => gzipSync(text, { level: 9 }).length / KB;

async function measure(project) {
  const program = await bundleProgram(project);
  const entry = async (name, options) =>
    gzipped(await bundle(project, `export * from "@afford/chat-kit${name}";`, options));
  const external = ["valibot", "@valibot/*", "@noble/*"];
  return [
    ["Installed, with dependencies", "packages", countPackages(project)],
    ["On disk, with dependencies", "KB", sizeOf(join(project, "node_modules")) / KB],
    ["On disk, chat-kit alone", "KB", sizeOf(join(project, "node_modules/@afford/chat-kit")) / KB],
    ["A program on the core, minified", "KB", Buffer.byteLength(program) / KB],
    ["A program on the core, minified and gzipped", "KB", gzipped(program)],
    ["All of the core, minified and gzipped", "KB", await entry("")],
    ["All of the core without dependencies, minified and gzipped", "KB", await entry("", { external })],
    ["All of `/remote`, minified and gzipped", "KB", await entry("/remote")],
  ];
}

export const weight = withoutProfile(async () => {
  const root = mkdtempSync(join(tmpdir(), "chat-kit-weight-"));
  try {
    const { tarball } = await pack(join(root, "source"));
    const sizes = await measure(await install(join(root, "project"), tarball, []));
    return sizes.map(([title, unit, value]) => ({ title, unit, samples: { kit: [value] } }));
  } finally {
    rmSync(root, { recursive: true });
  }
});
