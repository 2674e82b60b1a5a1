import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { stripTypeScriptTypes } from "node:module";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { environment, inRepo } from "../../support/processes.ts";
import { NODE24, run } from "./programs.ts";

export const PACKAGE = JSON.parse(await readFile(inRepo("package.json"), "utf8"));

const QUICK_INSTALL = {
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

/** The shell of someone who has Node 24. With NODE_TEST_CONTEXT, a project's `node --test` would run nothing. */
export const USER_SHELL = {
  ...QUICK_INSTALL,
  PATH: dirname(NODE24) + delimiter + process.env.PATH,
  NODE_TEST_CONTEXT: undefined,
};

/** The README's first sample, which is a server on stdio. */
export const README_SERVER = /^```ts\n(.*?)^```/ms.exec(await readFile(inRepo("README.md"), "utf8"))![1];

/** Copies the working tree as a fresh clone would have it, with nothing installed or built. */
export async function copyWorkingTree(folder: string) {
  const { stdout: listed } = await run("git", [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  const paths = listed.split("\0").filter((path) => path && existsSync(inRepo(path)));
  for (const path of paths) await cp(inRepo(path), join(folder, path));
}

/** Packs a copy of the working tree, since packing builds, and other tests are reading dist/. */
export async function pack(folder: string) {
  await copyWorkingTree(folder);
  await symlink(inRepo("node_modules"), join(folder, "node_modules"));
  const { stdout } = await run("npm", ["pack", "--json"], { cwd: folder });
  const [{ filename, files }] = Object.values(JSON.parse(stdout));
  return { tarball: join(folder, filename), files: files.map(({ path }) => path) as string[] };
}

/**
 * Makes a project that installs the package from `source` with some of its peers, and holds the README's sample.
 * A peer is a name, or `name@version`.
 */
export async function install(folder: string, source: string, peers: string[]) {
  await mkdir(folder);
  await writeFile(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  const specs = peers.map((name) =>
    name.includes("@", 1) ? name : `${name}@${PACKAGE.peerDependencies[name] ?? PACKAGE.dependencies[name]}`
  );
  await run("npm", ["install", source, ...specs], { cwd: folder, env: QUICK_INSTALL });

  await writeFile(join(folder, "server.ts"), README_SERVER);
  await writeFile(join(folder, "server.js"), stripTypeScriptTypes(README_SERVER));
  return folder;
}

/** Runs a script of a project that prints the address it serves. `stop` does what Ctrl-C does. */
export async function serveScript(cwd: string, args: string[], variables = {}) {
  const env = environment({ ...USER_SHELL, PORT: "0", ...variables });
  // It gets a process group of its own, since npm runs the script in a child.
  const child = spawn("npm", ["run", ...args], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
    if (!url) continue;
    child.stdout.resume();
    return { url, stop: () => (process.kill(-child.pid!, "SIGINT"), closed) };
  }
  throw new Error(`npm run ${args[0]} ended before it listened`);
}
