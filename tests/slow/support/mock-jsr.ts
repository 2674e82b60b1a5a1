// A JSR registry on loopback. It has the routes that `deno publish` and an import of `jsr:` use.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { globSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { stripTypeScriptTypes } from "node:module";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { writeInto } from "../../support/folders.ts";
import { inRepo } from "../../support/processes.ts";
import { PACKAGE } from "./packages.ts";
import { DENO, QUIET, run } from "./programs.ts";

/** An `npm:` specifier in an import, with the package's name, its range and the path in it. */
const NPM_IMPORT = /(?<=(?:from |import\(|^\/\/ @ts-types=)")npm:\/?(@?[^@"]+)@([^/"]+)([^"]*)/gm;

/** Starts a registry that keeps its files in a new folder. Run Deno with its `env`. */
export async function startMockJsr(folder: string) {
  const { name, version } = PACKAGE;
  /** The text of each published file, by its path. */
  const files = new Map<string, string>();
  /** What a GET of each path returns. */
  const pages = new Map<string, string>();

  async function accept(tarball: Buffer) {
    const cwd = join(folder, "published");
    mkdirSync(cwd);
    writeFileSync(join(folder, "upload.tgz"), tarball);
    await run("tar", ["-xzf", "../upload.tgz"], { cwd });
    const manifest = {};
    for (const path of globSync("**", { cwd }).filter((path) => statSync(join(cwd, path)).isFile())) {
      const bytes = readFileSync(join(cwd, path));
      files.set(path, String(bytes));
      pages.set(`/${name}/${version}/${path}`, String(bytes));
      const checksum = `sha256-${createHash("sha256").update(bytes).digest("hex")}`;
      manifest[`/${path}`] = { size: bytes.length, checksum };
    }
    const { exports } = JSON.parse(files.get("deno.json")!);
    pages.set(`/${name}/${version}_meta.json`, JSON.stringify({ manifest, exports }));
    pages.set(`/${name}/meta.json`, JSON.stringify({ versions: { [version]: {} } }));
  }

  const [scope, shortName] = name.slice(1).split("/");
  const api = `/api/scopes/${scope}/packages/${shortName}`;
  pages.set(`/api/scopes/${scope}`, "{}").set(api, JSON.stringify({ latestVersion: null }));
  const server = createServer(async (request, response) => {
    const [path] = request.url!.split("?");
    if (request.method === "POST" && path === `${api}/versions/${version}`) {
      await accept(await buffer(request));
      response.end(JSON.stringify({ id: "1", status: "success", error: null }));
    } else if (pages.has(path)) response.end(pages.get(path));
    else response.writeHead(404).end(JSON.stringify({ code: "notFound", message: path }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  // Deno would keep this port's files for a later run, so it gets a new cache. Only npm's packages are shared.
  const cache = join(folder, "cache");
  const { npmCache } = JSON.parse((await run(DENO, ["info", "--json"])).stdout);
  for (const path of [cache, npmCache]) mkdirSync(path, { recursive: true });
  symlinkSync(npmCache, join(cache, "npm"));

  // This server is also Deno's proxy, and forwards nothing. So Deno reaches only loopback and npm's registry.
  const npmRegistry = (await run("npm", ["config", "get", "registry"])).stdout.trim();
  const direct = `127.0.0.1,${new URL(npmRegistry).hostname}`;
  const proxies = Object.entries({ HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: direct })
    .flatMap(([key, value]) => [[key, value], [key.toLowerCase(), value]]);
  const env = { ...QUIET, ...Object.fromEntries(proxies), JSR_URL: url, DENO_DIR: cache };

  return { env, files, close: () => (server.closeAllConnections(), server.close()) };
}

/** The range that the published files ask for, by the name of each npm package. */
export function npmDependencies(files: Map<string, string>): Record<string, string> {
  const imports = [...files].flatMap(([path, text]) =>
    path.endsWith(".ts") ? [...text.matchAll(NPM_IMPORT)] : []
  );
  return Object.fromEntries(imports.map(([, name, range]) => [name, range]));
}

/**
 * Installs in a project what JSR's npm tarball holds, and returns the package's folder. JSR puts a .js file beside
 * each .ts file, and writes a package.json of its own: see api/src/npm/tarball.rs in jsr-io/jsr.
 */
export function installNpmTarball(project: string, files: Map<string, string>): string {
  const scripts = [...files].filter(([path]) => path.endsWith(".ts")).map(([path, text]) => [
    path.replace(/ts$/, "js"),
    stripTypeScriptTypes(text).replace(NPM_IMPORT, "$1$3")
      .replace(/(?<=(?:from |import\()"\.[^"]+\.)ts(?=")/g, "js"),
  ]);
  const dependencies = npmDependencies(files);
  const name = `@jsr/${PACKAGE.name.slice(1).replace("/", "__")}`;
  for (const dependency of Object.keys(dependencies)) {
    const link = join(project, "node_modules", dependency);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(inRepo(`node_modules/${dependency}`), link);
  }
  return writeInto(join(project, "node_modules", PACKAGE.name), {
    ...Object.fromEntries([...files, ...scripts]),
    "package.json": JSON.stringify({ name, version: PACKAGE.version, type: "module", dependencies }),
  });
}
