import { fieldsOf } from "../base/objects.ts";
import { type CapabilityInfo, descriptionOf, localName } from "../core/contract/kit.ts";
import { takesOnly } from "../core/contract/text-arguments.ts";
import { groupOf } from "../core/inspect/groups.ts";
import { jobsOf } from "../core/inspect/jobs.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { sanitize } from "./sanitize.ts";

/** How one argument is written on the command line. */
export interface Flag {
  /** The argument's name. */
  field: string;
  schema: JsonSchema;
  required: boolean;
  /** The flag, with its dashes. */
  long: string;
  /** The same flag, spelt as the field is. */
  alias?: string;
  /** A boolean's other flag. Only a boolean has one, and neither takes a value. */
  negation?: string;
}

/** How one capability is written on the command line. */
export interface Syntax {
  info: CapabilityInfo;
  /** A group and a command, or a command alone. */
  words: string[];
  /** What its help says, sanitized. */
  description: string;
  flags: Flag[];
  /** The flags whose values may also follow the command as plain words, in this order. */
  positional: Flag[];
  /** Whether the command goes on until its record has left the working states. Only then has it `--no-wait`. */
  follows: boolean;
}

/** The syntax of each capability, by its name. */
export type Grammar = Map<string, Syntax>;

const OWN_FLAGS = ["--args", "--help", "--json", "--output", "--yes"];
const KEY = { type: "string", description: "Makes a repeat of this write answer as the first did" };

/** Gives each capability and argument a spelling that no other has. */
export function grammarOf(capabilities: CapabilityInfo[]): Grammar {
  const ungrouped = new Set(capabilities.filter((info) => !groupOf(info)).map(({ name }) => wordOf(name)));
  const groupFor = (info: CapabilityInfo): string | undefined => {
    const group = groupOf(info);
    return group && !ungrouped.has(wordOf(group)) ? wordOf(group) : undefined;
  };
  const taken = new Set(capabilities.map(groupFor));
  const jobs = jobsOf(capabilities);
  return new Map(capabilities.map((info) => {
    const group = groupFor(info);
    let line = group ? `${group} ${wordOf(localName(info))}` : wordOf(info.name);
    while (taken.has(line)) line += "_";
    taken.add(line);
    const follows = !!jobs && (info.kind === "wait" ? !!jobs.of(info.resource) : jobs.mayStart(info));
    const flags = flagsOf(inputOf(info), follows ? ["--no-wait"] : []);
    return [info.name, {
      info,
      words: line.split(" "),
      description: sanitize(descriptionOf(info)),
      flags,
      positional: positionalOf(info, flags),
      follows,
    }];
  }));
}

/** A kit's own names are plain already. Those of a manifest from elsewhere may be anything. */
function wordOf(name: string): string {
  return name.replace(/^-|^$|[^\w.-]/g, "_");
}

function inputOf({ input_schema, read_only }: CapabilityInfo): JsonSchema {
  const properties = { ...input_schema.properties };
  if (!read_only) properties.idempotency_key ??= KEY; // every write takes one, advertised or not
  return { ...input_schema, properties };
}

/** A flag for each of an object's fields. None is one of the program's own, or `reserved`. */
export function flagsOf(input: JsonSchema, reserved: string[]): Flag[] {
  const taken = new Set([...OWN_FLAGS, ...reserved]);
  function claim(name: string): string {
    while (taken.has(`--${name}`)) name = `arg-${name}`;
    taken.add(`--${name}`);
    return `--${name}`;
  }

  const flags = Object.entries(input.properties ?? {}).map(([field, schema]): Flag => {
    const required = input.required?.includes(field) ?? false;
    const long = claim(kebabCase(field));
    return { field, schema: fieldsOf(schema), required, long };
  });
  // These come second, so that they never take a field's own flag.
  for (const flag of flags) {
    if (takesOnly(flag.schema, "boolean")) flag.negation = claim(`no-${flag.long.slice(2)}`);
    if (/^\w+$/.test(flag.field) && !taken.has(`--${flag.field}`)) flag.alias = claim(flag.field);
  }
  return flags;
}

/** A required `id` comes first, unless the declaration gives it a place. */
function positionalOf({ input_schema, positional = [] }: CapabilityInfo, flags: Flag[]): Flag[] {
  const hasId = input_schema.required?.includes("id") && !positional.includes("id");
  const fields = hasId ? ["id", ...positional] : positional;
  const found = fields.flatMap((name) =>
    flags.find(({ field, negation }) => field === name && !negation) ?? []
  );
  // A list takes all the words that are left. Only a manifest from elsewhere can name more after it.
  const list = found.findIndex(({ schema }) => takesOnly(schema, "array"));
  return list < 0 ? found : found.slice(0, list + 1);
}

/** How a usage line shows a positional argument: `<id>`, `[note]` or `<tags...>`. */
export function termOf({ long, schema, required }: Flag): string {
  const name = long.slice(2) + (takesOnly(schema, "array") ? "..." : "");
  return required ? `<${name}>` : `[${name}]`;
}

function kebabCase(field: string): string {
  const words = field.replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join("-") ?? "arg";
}
