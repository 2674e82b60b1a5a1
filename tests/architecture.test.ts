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

const KIT = ["src/base/", "src/schema/", "src/contract/"];

/** The folders that each folder may import, beside itself. The first match counts. */
const INWARDS: Record<string, string[]> = {
  "src/base/": [],
  "src/schema/": ["src/base/"],
  "src/contract/": ["src/base/", "src/schema/"],
  "src/core/": KIT,
  "src/stores/": [...KIT, "src/core/storage/"],
  "src/sources/remote/": KIT,
  "src/sources/": [...KIT, "src/core/"],
  "src/surfaces/": [...KIT, "src/sources/remote/"],
  "src/ui/": KIT,
  "src/skills/": [...KIT, "src/core/", "src/surfaces/mcp/skills.ts"],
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
  it("has imports that point inwards, and no projection that knows of the pipeline", () => {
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

  // JSR has no peers. It takes their ranges from the development dependencies.
  it("asks on JSR for versions that its peer ranges allow", () => {
    const parts = (range: string) => /^\^(\d+)\.(\d+)\.(\d+)$/.exec(range)!.slice(1).map(Number);
    for (const [name, ranges] of Object.entries<string>(npm.peerDependencies)) {
      const [major, minor, patch] = parts(npm.devDependencies[name]);
      const allowed = ranges.split(" || ").map(parts)
        .some((lowest) => major === lowest[0] && (minor - lowest[1] || patch - lowest[2]) >= 0);
      expect([name, allowed]).toEqual([name, true]);
    }
  });
});
