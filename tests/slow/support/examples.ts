import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { inRepo } from "../../support/processes.ts";

const MADE = ["node_modules", "dist", ".next", "package-lock.json"];

/** Copies an example that has its own package.json to where it finds this folder's packages. */
export async function copyExample(name: string) {
  const folder = await mkdtemp(inRepo("tests/slow/.example-"));
  await cp(inRepo(`examples/${name}`), folder, {
    recursive: true,
    filter: (path) => !MADE.includes(basename(path)),
  });
  return {
    folder,
    path: (path: string) => join(folder, path),
    remove: () => rm(folder, { recursive: true }),
  };
}

/** The root's TypeScript, which is much faster than this folder's. */
export const TSC = inRepo("node_modules/.bin/tsc");

export const textOf = (path: string) => readFile(inRepo(path), "utf8");
