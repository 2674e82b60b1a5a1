import { fieldsOf } from "../../base/objects.ts";
import { clip } from "../../base/text.ts";
import { flagsOf, type Grammar, type Syntax } from "../../surfaces/cli/grammar.ts";
import { sanitize, sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import type { ListedTool } from "./list-tools.ts";
import { lineOf, toolInputOf } from "./tool-input.ts";

const SUMMARY_LENGTH = 100;

/** A command for each tool. Only the schema of the tool in `argv` is read, so a broken one affects no other tool. */
export function toolGrammar(tools: ListedTool[], argv: string[]): Grammar {
  const taken = new Set(tools.map(({ name }) => name));
  return new Map(tools.map((tool) => {
    let word = wordOf(tool.name);
    while (word !== tool.name && taken.has(word)) word += "_";
    taken.add(word);
    return [tool.name, syntaxOf(tool, word, argv.includes(word) ? tool.inputSchema : {})];
  }));
}

/** A tool's name as a command. Commander would run a command named `*` in place of every unknown command. */
function wordOf(name: string): string {
  return sanitize(name).replace(/^(?=-|\*?$)/, "_");
}

function syntaxOf(tool: ListedTool, word: string, inputSchema: unknown): Syntax {
  const { name } = tool;
  const annotations = fieldsOf(tool.annotations);
  const title = lineOf(tool.title) ?? lineOf(annotations.title) ?? lineOf(tool.description) ?? "";
  const description = typeof tool.description === "string" ? tool.description.trim() : title;
  const { schema, flat } = toolInputOf(inputSchema);
  return {
    info: {
      name,
      resource: name,
      title: clip(title, SUMMARY_LENGTH),
      description,
      input_schema: schema,
      output_schema: {},
      read_only: annotations.readOnlyHint === true,
      repair: false,
    },
    words: [word],
    description: sanitizeLines(description),
    flags: flagsOf(flat, ["--header"]),
    positional: [],
    follows: false,
  };
}
