import { isBuiltin } from "node:module";
import { DEPENDENCIES, DEV_DEPENDENCIES, NAME } from "./generated/versions.ts";

/** The lowest major version of Node that the project is tested on. It needs .ts files and `node:sqlite`. */
export const LOWEST_NODE = 24;

/** The text of a new project's package.json. It installs chat-kit from `specifier`. */
export function projectPackageJson(folderName: string, specifier: string): string {
  const json = {
    name: packageName(folderName),
    private: true,
    type: "module",
    engines: { node: `>=${LOWEST_NODE}` },
    scripts: { dev: "chat-kit dev src/kit.ts", start: "node src/server.ts", test: "node --test" },
    dependencies: { [NAME]: specifier, ...DEPENDENCIES },
    devDependencies: DEV_DEPENDENCIES,
  };
  return `${JSON.stringify(json, null, 2)}\n`;
}

/** A name that npm accepts: "Café Orders" becomes "cafe-orders". */
function packageName(folderName: string): string {
  const unaccented = folderName.normalize("NFKD").replace(/\p{Mark}/gu, "");
  const name = unaccented.toLowerCase().slice(0, 200).match(/[a-z0-9]+/g)?.join("-") ?? "my-app";
  return isBuiltin(name) ? `${name}-app` : name;
}
