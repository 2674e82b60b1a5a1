import { existsSync } from "node:fs";
import { cp, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { stripTypeScriptTypes } from "node:module";
import { join } from "node:path";
import { inRepo } from "../../support/processes.ts";
import { run } from "./programs.ts";

export const PACKAGE = JSON.parse(await readFile(inRepo("package.json"), "utf8"));

/** Packs a copy of the working tree, since packing builds, and other tests are reading dist/. */
export async function pack(folder: string) {
  const { stdout: listed } = await run("git", [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  const paths = listed.split("\0").filter((path) => path && existsSync(inRepo(path)));
  for (const path of paths) await cp(inRepo(path), join(folder, path));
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
  const env = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };
  await run("npm", ["install", source, ...specs], { cwd: folder, env });

  const [, sample] = /^```ts\n(.*?)^```/ms.exec(await readFile(inRepo("README.md"), "utf8"))!;
  await writeFile(join(folder, "server.ts"), sample);
  await writeFile(join(folder, "server.js"), stripTypeScriptTypes(sample));
  return folder;
}
