// Installs what the benchmark needs, builds the library, and hands over to main.mjs on Node 24.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, options);
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

// Only the tables go to stdout.
const npm = (folder, ...args) => run("npm", args, { cwd: path(folder), stdio: ["ignore", 2, 2] });
const install = (folder) => npm(folder, "ci", "--no-audit", "--no-fund", "--loglevel=error");

if (!existsSync(path("../node_modules/typescript"))) install("..");

const lock = path("package-lock.json");
const installed = path("node_modules/.installed-lock.json");
if (
  !existsSync(installed) || !readFileSync(installed).equals(readFileSync(lock))
) {
  install(".");
  copyFileSync(lock, installed);
}

// A link would give the library the root's zod, SDK and Express. A copy shares them with the other contenders.
const library = path("node_modules/@afford/chat-kit");
rmSync(library, { recursive: true, force: true });
npm("..", "run", "-s", "build", "--", "--noCheck", "--outDir", `${library}/dist`);
copyFileSync(path("../package.json"), `${library}/package.json`);

const node24 = execFileSync(path("../.ci/node24"), { encoding: "utf8" }).trim();
run(node24, [path("main.mjs"), ...process.argv.slice(2)], { stdio: "inherit" });
