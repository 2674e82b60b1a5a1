// The exported API, read from the built declarations: each entry's names, and every declaration behind them.
import { relative } from "node:path";
import ts from "typescript";
import { expectSnapshot } from "../../contract/snapshot.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { PACKAGE } from "../support/packages.ts";

const DIST = inRepo("dist");
const entries = Object.entries<string>(PACKAGE.exports).filter(([, path]) => path.endsWith(".js"))
  .map(([name, path]) => ({ name: PACKAGE.name + name.slice(1), file: inRepo(path.replace(/js$/, "d.ts")) }));
const program = ts.createProgram(entries.map(({ file }) => file), {
  module: ts.ModuleKind.NodeNext,
  types: [],
});
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

const resolved = (symbol: ts.Symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
const exportsOf = (file: string) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!);
const nodesIn = (node: ts.Node): ts.Node[] => [node, ...node.getChildren().flatMap(nodesIn)];

/** The top-level statements of ours that declare a symbol. */
function statementsOf(symbol: ts.Symbol | undefined) {
  return (symbol && resolved(symbol).declarations || [])
    .map((node) => ts.isVariableDeclaration(node) ? node.parent.parent : node)
    .filter((node) => node.parent && ts.isSourceFile(node.parent) && node.parent.fileName.startsWith(DIST));
}

const reached = new Set(entries.flatMap(({ file }) => exportsOf(file).flatMap(statementsOf)));
for (const statement of reached) {
  for (const name of nodesIn(statement).filter(ts.isIdentifier)) {
    for (const other of statementsOf(checker.getSymbolAtLocation(name))) reached.add(other);
  }
}
const print = (node: ts.Node) =>
  printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(
    /^(export )?(declare )?/,
    "",
  );

describe("the exported API", () => {
  it("is that of its snapshot", () => {
    const names = entries.map(({ name, file }) =>
      `${name}\n${exportsOf(file).map(({ name }) => `  ${name}\n`).sort().join("")}`
    );
    expectSnapshot(
      "api.txt",
      [...names, ...[...reached].map((node) => `${print(node)}\n`).sort()].join("\n"),
    );
  });

  it("has no any", () => {
    const loose = [...reached].filter((node) =>
      nodesIn(node).some(({ kind }) => kind === ts.SyntaxKind.AnyKeyword)
    );
    expect(loose.map(print)).toEqual([]);
  });

  it("has JSDoc on every declaration", () => {
    const bare = [...reached].filter((node) => !node.getChildren().some(ts.isJSDoc));
    expect(bare.map((node) => `${relative(DIST, node.getSourceFile().fileName)}: ${print(node)}`)).toEqual(
      [],
    );
  });
});
