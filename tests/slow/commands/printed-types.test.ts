// `chat-kit types`, judged by the compiler.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createKitApp } from "@afford/chat-kit/express";
import { kit } from "../../fixtures/every-kind.ts";
import { CONTROL } from "../../fixtures/shop.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { INFO, serve } from "../../support/servers.ts";
import { NODE24, run } from "../support/programs.ts";

const TEXT = `*/ export const pasted = 1; /* "'\`\${x}\\ \x1b[2J\r\x9b\u2028\u202e\n@ts-expect-error`;
const CODE = "string; export const pasted = 1";

function oddCapabilities(url: string) {
  const capability = (name: string, data: unknown, $defs?: unknown) => ({
    name,
    title: TEXT,
    description: TEXT,
    resource: name,
    input_schema: { type: "object", properties: { n: { type: "number" } }, required: ["n"] },
    output_schema: { properties: { data }, $defs },
  });
  const object = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });
  const text = { type: "string", enum: [TEXT], title: TEXT, description: TEXT };
  return [
    {
      ...capability(TEXT, object({ [TEXT]: text, tsType: text, $ref: text, constructor: text })),
      to: [TEXT],
    },
    capability(
      "keywords",
      object({
        a: { type: "string", tsType: CODE, $id: "Api", extends: { $ref: `${url}/fetched` } },
        b: { type: "string", enum: ["x"], tsEnumNames: [CODE] },
        c: { type: "array", items: { type: "number" }, minItems: 1e9, default: { $ref: `${url}/fetched` } },
      }),
    ),
    capability("a_b", { type: "string" }),
    capability("aB", { type: "number" }),
    capability("1", { type: "boolean" }),
    ...[
      { $ref: `${url}/fetched` },
      { $ref: inRepo("package.json") },
      { type: TEXT },
      { enum: [{ $ref: `${url}/fetched` }] },
      { anyOf: 1 },
      { type: "array", items: "x" },
    ].map((data, index) => capability(`broken${index}`, data)),
    capability("broken6", { $ref: "#/$defs/a" }, { a: { anyOf: [{ $ref: "#/$defs/a" }, { type: "null" }] } }),
  ];
}

describe("the printed types", () => {
  const requested: string[] = [];
  const printed: Record<string, { stdout: string; stderr: string }> = {};
  let folder: string;

  beforeAll(async () => {
    // Inside the package, so that the files can import it by name.
    folder = await mkdtemp(inRepo(".types-"));
    const app = createKitApp(kit, { ...INFO, basePath: "/served" });
    const manifests = new Map<string, unknown>();
    const { url, close } = await serve((request, response) => {
      requested.push(request.url!);
      const capabilities = manifests.get(request.url!.split("/")[1]);
      if (capabilities) response.end(JSON.stringify({ version: 1, capabilities }));
      else app(request, response);
    });
    manifests.set("odd", oddCapabilities(url));

    await Promise.all(["served", ...manifests.keys()].map(async (name) => {
      const args = [inRepo("dist/src/commands/bin.js"), "types", `${url}/${name}`];
      printed[name] = await run(NODE24, args, { env: { CHAT_KIT_TOKEN: "admin" } });
      await writeFile(`${folder}/${name}.ts`, printed[name].stdout);
    })).finally(close);

    const client = await readFile(inRepo("tests/slow/support/printed-client.txt"), "utf8");
    await writeFile(`${folder}/client.ts`, client.replace("ODD_TEXT", () => JSON.stringify(TEXT)));
  });
  afterAll(() => rm(folder, { recursive: true }));

  it("give a client the types of connectKit<typeof kit>", async () => {
    const compilerOptions = {
      strict: true,
      noEmit: true,
      noUnusedLocals: true,
      skipLibCheck: true,
      allowImportingTsExtensions: true,
      module: "nodenext",
      target: "es2023",
      types: [],
    };
    await writeFile(`${folder}/tsconfig.json`, JSON.stringify({ compilerOptions }));
    await run(NODE24, [inRepo("node_modules/typescript/bin/tsc"), "-p", folder]);
  });

  it("keep a server's words as text", () => {
    const { stdout, stderr } = printed.odd;
    expect(stdout + stderr).not.toMatch(CONTROL);
    expect(stdout).not.toContain(CODE);
    const withoutText = stdout.replace(/\/\*[^]*?\*\/|\/\/.*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, "");
    expect([stdout.includes("pasted"), withoutText.includes("pasted")]).toEqual([true, false]);
  });

  it("follow no $ref out of the manifest, and warn of each schema that became unknown", () => {
    expect(requested.filter((path) => !path.endsWith("/manifest"))).toEqual([]);
    expect(printed.odd.stderr.match(/^warning: the data of "broken\d" is typed as unknown: /gm)).toHaveLength(
      7,
    );
    expect(printed.served.stderr).toBe("");
  });
});
