import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { describe, expect, it } from "#testing";
import { inRepo } from "./support/processes.ts";

const read = (path: string) => readFileSync(inRepo(path), "utf8");
const sources = readdirSync(inRepo("src"), { recursive: true })
  .map((path) => `src/${String(path).replaceAll("\\", "/")}`).filter((path) => /\.tsx?$/.test(path));
const roots = readdirSync(inRepo(".")).filter((path) => path.endsWith(".ts"));

const BIN = "src/commands/bin.ts";

/** What a file imports: paths in the repository, and packages' names. The program's commands stand apart. */
function importsOf(path: string) {
  const statements = /^(?:import|export)\b[^;"]*?(?:from )?"([^"]+)";|\bimport\("([^"]+)"\)/gm;
  return [...read(path).matchAll(statements)]
    .filter(([, , dynamic]) => !(dynamic && path === BIN))
    .filter(([statement]) => !/^export (?!\{|type \{|\*)/.test(statement))
    .map(([, named, dynamic]) => named ?? dynamic)
    .map((name) =>
      name.startsWith(".") ? posix.join(posix.dirname(path), name) : /^(@[^/]+\/)?[^/]+/.exec(name)![0]
    );
}

/** Everything that an entry loads. */
function closure(entry: string) {
  const found = new Set([entry]);
  for (const path of found) if (path.endsWith(".ts")) importsOf(path).forEach((name) => found.add(name));
  return [...found];
}

/** The two entries of one folder that an import connects. `src/a/b.ts` and `src/c/d.ts` give `src/a` and `src/c`. */
function siblingsOf(importer: string, imported: string) {
  const paths = [importer.split("/"), imported.split("/")];
  const depth = paths[0].findIndex((name, index) => name !== paths[1][index]);
  return paths.map((path) => path.slice(0, depth + 1).join("/"));
}

const KIT = ["src/base/", "src/schema/", "src/contract/"];
const BELOW_PIPELINE = ["storage", "declare", "scope", "call", "results"].map((name) => `src/core/${name}/`);

/** The folders that each folder may import, beside itself. The first match counts. */
const INWARDS: Record<string, string[]> = {
  "src/base/": [],
  "src/schema/": ["src/base/"],
  "src/contract/": ["src/base/", "src/schema/"],
  "src/core/storage/": KIT,
  "src/core/declare/": KIT,
  "src/core/scope/": [...KIT, "src/core/storage/"],
  "src/core/call/": [...KIT, "src/core/declare/", "src/core/scope/", "src/core/storage/"],
  "src/core/results/": [...KIT, "src/core/declare/", "src/core/call/"],
  "src/core/pipeline/": [...KIT, ...BELOW_PIPELINE],
  "src/core/": KIT,
  "src/stores/": [...KIT, "src/core/storage/"],
  "src/sources/remote/": KIT,
  "src/sources/": [...KIT, "src/core/declare/", "src/core/results/attachments.ts"],
  "src/surfaces/cli/": [...KIT, "src/sources/remote/"],
  "src/surfaces/": KIT,
  "src/ui/": KIT,
  "src/skills/": [...KIT, "src/core/declare/", "src/core/create-kit.ts", "src/surfaces/mcp/skills.ts"],
  "src/testing/": [...KIT, "src/core/", "src/surfaces/mcp/"],
  "src/commands/": ["src/"],
};

const CORE = ["valibot", "@valibot/to-json-schema", "@noble/hashes"];
const SERVER = "@modelcontextprotocol/server";

/** The packages that each entry may load, beside the core's. Those that run in browsers and Workers have no `node:`. */
const PACKAGES: Record<string, string[]> = {
  ".": [],
  "./http": ["negotiator"],
  "./remote": [],
  "./app": [],
  "./card": [],
  "./sql": [],
  "./mcp": [SERVER, "negotiator"],
  "./skills": [SERVER, "node:"],
  "./trpc": [],
  "./openapi": ["@cfworker/json-schema", "@scalar/openapi-upgrader"],
  "./nest": ["@cfworker/json-schema", "@scalar/openapi-upgrader", "node:"],
  "./auth": ["jose"],
  "./agent": ["zod"],
  "./express": [SERVER, "express", "negotiator", "node:"],
  "./cli": ["commander", "node:"],
  "./bin": ["commander", "node:"],
  "./testing": [SERVER, "@modelcontextprotocol/client", "node:"],
};

const [jsr, npm] = ["deno.json", "package.json"].map((path) => JSON.parse(read(path)));

describe("the architecture", () => {
  it("has imports that point inwards, and no surface that knows of the pipeline", () => {
    const outward = sources.flatMap((path) => {
      const [home, allowed] = Object.entries(INWARDS).find(([folder]) => path.startsWith(folder))!;
      return importsOf(path)
        .filter((name) =>
          /\.tsx?$/.test(name) && ![home, ...allowed].some((folder) => name.startsWith(folder))
        )
        .map((name) => `${path} imports ${name}`);
    });
    expect(outward).toEqual([]);
    expect(importsOf("src/core/pipeline/pipeline.ts")).toContain("src/core/pipeline/check.ts");
  });

  it("has no two entries of a folder that import each other, directly or through others", () => {
    const imports = new Map<string, Set<string>>();
    for (const path of sources) {
      for (const name of importsOf(path).filter((name) => name.startsWith("src/"))) {
        const [from, to] = siblingsOf(path, name);
        imports.set(from, (imports.get(from) ?? new Set<string>()).add(to));
      }
    }
    const inCircles = [...imports.keys()].filter((entry) => {
      const reached = new Set(imports.get(entry));
      for (const other of reached) imports.get(other)?.forEach((next) => reached.add(next));
      return reached.has(entry);
    });
    expect(inCircles.sort()).toEqual([]);
    expect([...imports.get("src/core/pipeline")!]).toContain("src/core/scope");
  });

  for (const [entry, path] of Object.entries<string>(jsr.exports)) {
    it(`loads no package that ${entry} does not need`, () => {
      const packages = closure(posix.normalize(path)).filter((name) => !name.endsWith(".ts"));
      expect(
        packages.filter((name) => ![...CORE, ...PACKAGES[entry]].includes(name.replace(/^node:.*/, "node:"))),
      ).toEqual([]);
    });
  }

  it("loads the workbench only for chat-kit dev", () => {
    const isOfWorkbench = (path: string) => path.startsWith("src/commands/dev/");
    const entries = Object.values<string>(jsr.exports).map((path) => posix.normalize(path));
    expect(entries.flatMap(closure).filter(isOfWorkbench)).toEqual([]);
    expect(read(BIN).match(/.*dev\/.*/g)).toEqual([expect.stringMatching(/"dev", \(\) => import\(/)]);
  });

  it("has a workbench that needs no optional package but the MCP SDK and chokidar", () => {
    const loaded = closure("src/commands/dev/command.ts");
    expect(loaded).toContain("src/commands/dev/generated/page.ts");
    expect(loaded.filter((name) => !/\.ts$|^node:/.test(name) && !CORE.includes(name)).sort())
      .toEqual([SERVER, "chokidar", "commander", "negotiator"]);
  });

  it("loads the SDK's skills extension only for those who use skills", () => {
    const entries = Object.entries<string>(jsr.exports).filter(([, path]) =>
      closure(posix.normalize(path)).some((file) =>
        file.endsWith(".ts") && read(file).includes("/ext/skills")
      )
    );
    expect(entries.map(([entry]) => entry)).toEqual(["./skills"]);
  });

  it("has root files that only re-export", () => {
    for (const path of roots) {
      expect(read(path).replace(/\/\*\*[^]*?\*\/|export (type )?\{[^}]*\} from ".*";/g, "").trim()).toBe("");
    }
  });

  it("is the same package on JSR and on npm", () => {
    const built = Object.entries<string>(jsr.exports).map((
      [entry, path],
    ) => [entry, path.replace(/^\.(.*)ts$/, "./dist$1js")]);
    const { "./package.json": _, ...exported } = { ...npm.exports, "./bin": npm.bin["chat-kit"] };
    expect([npm.name, npm.version, exported]).toEqual([jsr.name, jsr.version, Object.fromEntries(built)]);
  });

  // JSR and a linked clone get their packages from deno.json, where a range can cover only one major version.
  it("asks on Deno for each package that it imports, in the newest range that it accepts on npm", () => {
    const commands = readdirSync(inRepo("src/commands")).filter((name) => !name.endsWith(".ts"));
    const entries = [
      ...Object.values<string>(jsr.exports),
      ...commands.map((name) => `src/commands/${name}/command.ts`),
    ];
    // The text of the starter imports chat-kit itself.
    const packages = entries.flatMap((path) => closure(posix.normalize(path)))
      .filter((name) => !/\.ts$|^node:/.test(name) && name !== npm.name);
    const ranges = { ...npm.dependencies, ...npm.peerDependencies };
    const expected = packages.map((name) => [name, `npm:${name}@${ranges[name].split(" || ").at(-1)}`]);
    const imports = Object.entries(jsr.imports).filter(([name]) => !name.startsWith("@types/"));
    expect(Object.fromEntries(imports)).toEqual(Object.fromEntries(expected));
  });

  it("is tested with versions that its peer ranges allow", () => {
    const parts = (range: string) => /^\^(\d+)\.(\d+)\.(\d+)$/.exec(range)!.slice(1).map(Number);
    for (const [name, ranges] of Object.entries<string>(npm.peerDependencies)) {
      const [major, minor, patch] = parts(npm.devDependencies[name]);
      const allowed = ranges.split(" || ").map(parts)
        .some((lowest) => major === lowest[0] && (minor - lowest[1] || patch - lowest[2]) >= 0);
      expect([name, allowed]).toEqual([name, true]);
    }
  });
});
