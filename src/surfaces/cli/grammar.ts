import { fieldsOf } from "../../base/objects.ts";
import { type CapabilityInfo, descriptionOf, localName } from "../../contract/kit.ts";
import { takesOnly } from "../../contract/text-arguments.ts";
import { groupOf } from "../../contract/groups.ts";
import { jobsOf } from "../../contract/jobs.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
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
  /** The `--no-` form, which only a boolean has. Neither form of a boolean's flag is followed by a value. */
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
  /** Whether the command waits until its record has left the working states, and so has `--no-wait`. */
  follows: boolean;
}

/** The syntax of each capability, by its name. */
export type Grammar = Map<string, Syntax>;

const OWN_FLAGS = ["--args", "--help", "--json", "--output", "--yes"];
const IDEMPOTENCY_KEY = {
  type: "string",
  description: "Repeating the command with the same key returns the first result, and writes nothing",
};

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

/** Makes a name safe as a command. A local kit's names are safe, but a server's manifest may hold any text. */
function wordOf(name: string): string {
  return name.replace(/^-|^$|[^\w.-]/g, "_");
}

function inputOf({ input_schema, read_only }: CapabilityInfo): JsonSchema {
  const properties = { ...input_schema.properties };
  if (!read_only) properties.idempotency_key ??= IDEMPOTENCY_KEY; // every write accepts a key
  // The program makes a key if none is given.
  const required = input_schema.required?.filter((field) => field !== "idempotency_key");
  return { ...input_schema, properties, required };
}

/** A flag for each of an object's fields. No flag collides with the program's own flags, or with `reserved`. */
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
  // Negations and aliases are claimed second, so that they never take another field's main flag.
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
  // A list takes all the words that are left. Only a faulty manifest can name an argument after a list.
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
