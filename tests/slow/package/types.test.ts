import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";
import { describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";

/** The oldest TypeScript that the types are held to, and the newest. */
const COMPILERS = { "5.9": "tests/slow/node_modules/typescript", "7": "node_modules/typescript" };

/** Checks a file against the built declarations, as a consumer's compiler would. */
function check(compiler: string, source: string) {
  // Inside the package, so that it can import itself by name.
  const folder = mkdtempSync(inRepo(".types-"));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
  };
  writeFileSync(`${folder}/tsconfig.json`, JSON.stringify({ compilerOptions }));
  writeFileSync(`${folder}/main.ts`, source);
  const args = [inRepo(`${compiler}/bin/tsc`), "-p", folder, "--extendedDiagnostics"];
  const { stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
  rmSync(folder, { recursive: true });
  return {
    /** Each error with the lines that explain it. */
    reports: stdout.match(/.*error TS.*(\n .*)*/g) ?? [],
    errors: stdout.match(/.*error TS.*/g) ?? [],
    instantiations: Number(/Instantiations: +(\d+)/.exec(stdout)![1]),
  };
}

function largeKit() {
  const times = (count: number, line: (n: number) => string) =>
    Array.from({ length: count }, (_, n) => line(n));
  const transition = (r: number, t: number) =>
    `t${t}: { from: "s${t}", to: "s${
      t + 1
    }", title: "T", input: z.object({ f${r}_${t}: z.string(), n: z.number().optional() }),
      execute: (input, { current }) => ({ state: "s${
      t + 1
    }", view: { ...current.view, name: input.f${r}_${t} } }) }`;
  const resource = (r: number) =>
    `const r${r} = defineResource({ name: "r${r}", states: [${times(11, (s) => `"s${s}"`)}],
      view: z.object({ name: z.string(), v${r}: z.number(), at: z.date() }), load: () => null,
      transitions: { ${times(10, (t) => transition(r, t))} } });`;
  return [
    'import { createKit, initKit } from "@afford/chat-kit";',
    'import { z } from "zod";',
    "const { defineResource } = initKit<{ db: string }, string>();",
    ...times(50, resource),
    `const kit = createKit({ resources: [${
      times(50, (r) => `r${r}`)
    }], ctx: { db: "" }, principal: () => "me" });`,
    ...times(50, (r) => `(await kit.call("r${r}_t3", { id: "", f${r}_3: "" })).data.v${r}.toFixed();`),
  ].join("\n");
}

const PRELUDE = [
  'import { createKit, initKit } from "@afford/chat-kit";',
  'import { z } from "zod";',
  "const { defineResource } = initKit<null, string>();",
  'const base = { name: "bill", states: ["open"], view: z.object({}) } as const;',
  "const bill = defineResource({ ...base, load: () => null, transitions: {",
  '  pay: { from: "open", title: "", input: z.object({ cents: z.number() }), execute: (_, c) => c.current },',
  '  expire: { from: "open", title: "", internal: true, execute: (_, c) => c.current },',
  "} });",
  'const kit = createKit({ resources: [bill], ctx: null, principal: () => "me" });',
];

const MISTAKES = [
  {
    line: 'kit.call("bill_pay", { id: "b", cents: "1" });',
    at: "cents",
    says: /'string' is not assignable to type 'number'/,
  },
  { line: 'kit.call("bill_pay", { id: "b" });', at: "{", says: /'cents' is missing/ },
  { line: 'kit.call("bill_get", { id: "b", cnets: 1 });', at: "cnets", says: /'cnets' does not exist/ },
  {
    line: 'kit.call("bill_get", { id: "b" }, { token: 1 });',
    at: "token",
    says: /'number' is not assignable/,
  },
  { line: 'kit.call("bill_pya", { id: "b" });', at: '"bill_pya"', says: /"bill_pay"/ },
  { line: 'kit.call("bill_pay");', at: "call", says: /Expected 2-4 arguments/ },
  { line: 'kit.call("bill_expire", { id: "b" });', at: '"bill_expire"', says: /"bill_pay"/ },
  {
    line: 'defineResource({ ...base, load: () => null, renamed: { states: { due: "opne" } } });',
    at: "states",
    says: /'"opne"' is not assignable to type '"open"'/,
  },
  {
    line: 'defineResource({ ...base, load: () => null, transitions: { end: { from: "open", title: "", ' +
      'retry: { otherwise: "edn" }, execute: (_, c) => c.current } } });',
    at: "otherwise",
    says: /'"edn"' is not assignable to type '"end"/,
  },
];

describe("the types", () => {
  for (const [version, compiler] of Object.entries(COMPILERS)) {
    it(`take what should compile, and nothing else, on TypeScript ${version}`, () => {
      for (
        const file of ["declarations", "several-records", "stores", "timers", "internal", "second-deploy"]
      ) {
        expect(check(compiler, readFileSync(inRepo(`tests/types/${file}.ts`), "utf8")).errors).toEqual([]);
      }
    });

    it(`report a mistake in a call where it is, on TypeScript ${version}`, () => {
      const lines = [...PRELUDE, ...MISTAKES.map(({ line }) => line)];
      const { reports } = check(compiler, lines.join("\n"));
      expect(reports).toHaveLength(MISTAKES.length);
      for (const [index, { line, at, says }] of MISTAKES.entries()) {
        expect(reports[index]).toContain(`main.ts(${PRELUDE.length + index + 1},${line.indexOf(at) + 1})`);
        expect(reports[index]).toMatch(says);
        expect(reports[index]).not.toContain("'never'");
      }
    });
  }

  it("check 50 resources of 10 transitions in under 2 million instantiations", () => {
    const { errors, instantiations } = check(COMPILERS["5.9"], largeKit());
    console.log(`type instantiations: ${instantiations}`);
    expect(errors).toEqual([]);
    expect(instantiations).toBeLessThan(2_000_000);
  });
});
