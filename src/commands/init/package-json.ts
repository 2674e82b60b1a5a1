import { isBuiltin } from "node:module";
import type { PackageJson } from "./own-package.ts";

/** The lowest major version of Node that the project is tested on. It needs .ts files and `node:sqlite`. */
export const LOWEST_NODE = 24;

const DEPENDENCIES = ["@modelcontextprotocol/server", "express", "zod"];
const DEV_DEPENDENCIES = [
  "@modelcontextprotocol/client",
  "@types/express",
  "@types/node",
  "chokidar",
  "typescript",
];

/** The text of a new project's package.json. It installs chat-kit from `specifier`. */
export function projectPackageJson(folderName: string, chatKit: PackageJson, specifier: string): string {
  // These are the ranges that chat-kit is tested with. Its peer ranges also allow a zod and an Express that
  // are too old for the starter's code.
  const ranges = (names: string[]) =>
    Object.fromEntries(names.map((name) => [name, chatKit.devDependencies[name]]));
  const json = {
    name: packageName(folderName),
    private: true,
    type: "module",
    engines: { node: `>=${LOWEST_NODE}` },
    scripts: { dev: "chat-kit dev src/kit.ts", start: "node src/server.ts", test: "node --test" },
    dependencies: { [chatKit.name]: specifier, ...ranges(DEPENDENCIES) },
    devDependencies: ranges(DEV_DEPENDENCIES),
  };
  return `${JSON.stringify(json, null, 2)}\n`;
}

/** A name that npm accepts: "Café Orders" becomes "cafe-orders". */
function packageName(folderName: string): string {
  const unaccented = folderName.normalize("NFKD").replace(/\p{Mark}/gu, "");
  const name = unaccented.toLowerCase().slice(0, 200).match(/[a-z0-9]+/g)?.join("-") ?? "my-app";
  return isBuiltin(name) ? `${name}-app` : name;
}
