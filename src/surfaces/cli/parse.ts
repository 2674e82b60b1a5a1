import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { isObject } from "../../base/objects.ts";
import { takesOnlyFiles } from "../../contract/files.ts";
import { alternativesOf, argumentOf, takesOnly, typedArguments } from "../../contract/text-arguments.ts";
import { rounding } from "../../schema/issues.ts";
import { commandText } from "./command-text.ts";
import { type Flag, type Grammar, type Syntax, termOf } from "./grammar.ts";
import { sanitize, sanitizedJson, sanitizeLines } from "./sanitize.ts";

/** The program's own flags, which are not arguments of a capability. */
export interface CommonFlags {
  json?: boolean;
  yes?: boolean;
  output?: string;
  noWait?: boolean;
  args?: Record<string, unknown>;
}

/** A call to make. */
export interface Invocation extends CommonFlags {
  syntax: Syntax;
  args: Record<string, unknown>;
  /** The arguments as they were typed, with paths in place of files. */
  typed?: Record<string, unknown>;
}

/** Help that was asked for, or what is wrong with the command line. */
export interface Usage {
  text: string;
  isError: boolean;
}

/** Reads a command line. It checks the words and flags, and leaves their values to the pipeline. */
export function parse(name: string, grammar: Grammar, argv: readonly string[]): Invocation | Usage {
  const common: CommonFlags = {};
  let invocation: Invocation | undefined;
  let text = "";
  let isError = false;

  const program = new Command(name)
    .exitOverride()
    // Without this, the `--json` in `--note --json` would be read as the program's flag.
    .enablePositionalOptions()
    .configureHelp({ subcommandTerm: (one) => `${one.name()} ${one.usage().split("[options]")[0]}`.trim() })
    .configureOutput({
      writeOut: (written) => text += written,
      writeErr: (written) => (isError = true, text += written),
    });
  const groups = new Map<string, Command>();
  for (const syntax of grammar.values()) {
    const [first, second] = syntax.words;
    if (second && !groups.has(first)) groups.set(first, program.command(first));
    const command = second ? addCommand(groups.get(first)!, second) : addCommand(program, first);
    addCapability(command, name, syntax, (args) => {
      invocation = { ...common, syntax, args: { ...common.args, ...args } };
    });
    addCommonFlags(command, common);
    if (!syntax.follows) continue;
    command.option("--no-wait", "Return at once, without waiting for the job to end")
      .on("option:no-wait", () => common.noWait = true);
  }
  for (const group of groups.values()) group.summary(group.commands.map((one) => one.name()).join(", "));
  for (const command of [program, ...groups.values()]) addCommonFlags(command, common);

  try {
    program.parse([...argv], { from: "user" });
    if (invocation) return invocation;
    program.error("error: there is no command that you may run");
  } catch (thrown) {
    if (!(thrown instanceof CommanderError)) throw thrown;
  }
  if (text.includes("too many arguments") && argv.some((word) => /^(true|false)$/i.test(word))) {
    text += "A yes-or-no flag takes no value: write --flag or --no-flag.\n";
  }
  return { text: sanitizeLines(text), isError };
}

/** `parent.command(word)` would read a word that has a space as a name and its arguments. */
function addCommand(parent: Command, word: string): Command {
  const command = new Command(word).copyInheritedSettings(parent);
  parent.addCommand(command);
  return command;
}

function addCommonFlags(command: Command, common: CommonFlags): void {
  command
    .optionsGroup("Options:")
    .option("--json", "Print the result as JSON")
    .option("-y, --yes", "Agree to one yes-or-no question")
    .option("-o, --output <path>", "Save attachments to this file or folder, or to stdout with -")
    .option("--args <json>", "Arguments as one JSON object; flags override it", (json) => {
      common.args = parseArguments(json);
    })
    .on("option:json", () => common.json = true)
    .on("option:yes", () => common.yes = true)
    .on("option:output", (path) => common.output = path);
}

function parseArguments(text: string): Record<string, unknown> {
  // This also removes a byte order mark, which a file from Windows may have.
  const json = text.trim() || "{}";
  let args: unknown;
  try {
    args = JSON.parse(json);
  } catch (error) {
    throw new InvalidArgumentError(`It is not JSON: ${(error as Error).message}`);
  }
  if (!isObject(args)) throw new InvalidArgumentError("Expected one JSON object.");
  const rounded = rounding(json);
  if (rounded) throw new InvalidArgumentError(`It can't be sent exactly: ${rounded}.`);
  return args;
}

function addCapability(
  command: Command,
  name: string,
  syntax: Syntax,
  chosen: (args: Record<string, unknown>) => void,
): void {
  const { info, description, flags, positional } = syntax;
  const given = new Map<Flag, unknown[]>();
  function give(flag: Flag, value: unknown): void {
    if (!given.has(flag)) given.set(flag, []);
    given.get(flag)!.push(value);
  }
  command.summary(sanitize(info.title)).description(description).optionsGroup("Input:");

  // Values are taken from events, since commander's own names for them would merge `--no-x` with `--x`.
  function add(
    long: string,
    placeholder: string,
    help: string | undefined,
    take: (text: string) => void,
  ): void {
    const option = new Option(`${long}${placeholder}`, help).hideHelp(help === undefined);
    command.addOption(option).on(`option:${option.name()}`, take);
  }
  for (const flag of flags) {
    const { long, alias, negation } = flag;
    const placeholder = negation ? "" : ` <${placeholderOf(flag)}>`;
    const take = (text: string): unknown => negation ? given.set(flag, [true]) : give(flag, text);
    add(long, placeholder, positional.includes(flag) ? undefined : helpOf(flag), take);
    if (alias) add(alias, placeholder, undefined, take);
    if (negation) add(negation, "", `The opposite of ${long}`, () => given.set(flag, [false]));
  }
  for (const flag of positional) {
    // Commander is told that the argument is optional, since its flag or `--args` can also supply it.
    command.argument(termOf({ ...flag, required: false }), helpOf(flag), (word) => give(flag, word));
  }
  command.usage([...positional.map(termOf), "[options]"].join(" "));

  const examples = info.examples?.map((args) => `  ${commandText(name, syntax, args)}`);
  if (examples?.length) command.addHelpText("after", `\nExamples:\n${examples.join("\n")}`);
  command.action(() => {
    const entries = [...given].map(([{ field, schema }, values]) => [field, argumentOf(values, schema)]);
    chosen(typedArguments(Object.fromEntries(entries), info));
  });
}

function placeholderOf({ schema }: Flag): string {
  if (takesOnlyFiles(schema)) return "path";
  if (takesOnly(schema, "array")) return "item";
  if (takesOnly(schema, "object")) return "json";
  return ["string", "integer", "number"].find((type) => takesOnly(schema, type)) ?? "value";
}

function helpOf({ schema, required }: Flag): string {
  const alternatives = alternativesOf(schema);
  const choices = alternatives.flatMap((one) =>
    one.enum ?? (isObject(one.items) ? one.items.enum : undefined) ?? []
  );
  const notes = [
    required && "required",
    takesOnly(schema, "array") && "repeat for each item",
    choices.length && `choices: ${choices.join(", ")}`,
    alternatives[0]?.format,
    schema.default !== undefined && `default: ${sanitizedJson(schema.default)}`,
  ].filter(Boolean);
  const about = schema.description ?? alternatives[0]?.description ?? schema.title ?? "";
  return sanitize(notes.length ? `${about} (${notes.join("; ")})` : about).trim();
}
