import { KIT_ARGUMENTS } from "../core/contract/kit.ts";
import { alternativesOf, takesOnly } from "../core/contract/text-arguments.ts";
import type { Action } from "../core/contract/wire.ts";
import type { Flag, Grammar, Syntax } from "./grammar.ts";
import { sanitize, sanitizedJson, shellWord } from "./sanitize.ts";

/** The commands that make these calls. An action that is not this program's, such as another tool's, has none. */
export function commandsFor(name: string, grammar: Grammar, actions: readonly Action[] = []): string[] {
  return actions.flatMap(({ capability, args }) => {
    const syntax = grammar.get(capability);
    return syntax ? [commandText(name, syntax, { ...args })] : [];
  });
}

/** The line that a POSIX shell turns into exactly these arguments, with a placeholder for each that is missing. */
export function commandText(name: string, { words, flags }: Syntax, args: Record<string, unknown>): string {
  const remaining = new Map(Object.entries(args));
  const line = [name, ...words];
  const placeholders: string[] = [];
  for (const flag of flags) {
    const { field, long } = flag;
    if (!remaining.has(field)) {
      // They go last: a line that ends in `>` is a syntax error, so it can't be run before they are filled in.
      if (flag.required) placeholders.push(placeholderFor(flag));
      continue;
    }
    const value = remaining.get(field);
    const text = textOf(value, flag);
    if (flag.negation && typeof value === "boolean") line.push(value ? long : flag.negation);
    else if (flag.negation || text === undefined) continue;
    else if (flag.positional && !text.startsWith("-")) line.push(shellWord(text));
    else line.push(long, shellWord(text));
    remaining.delete(field);
  }
  if (remaining.size) line.push("--args", shellWord(sanitizedJson(Object.fromEntries(remaining))));
  return [...line, ...placeholders].join(" ");
}

function placeholderFor({ long, negation, positional }: Flag): string {
  if (negation) return `<${long.slice(2)}: ${long} or ${negation}>`;
  return positional ? "<id>" : `${long} <${long.slice(2)}>`;
}

/** The text that the pipeline reads back as this value, if there is any. */
function textOf(value: unknown, { field, schema }: Flag): string | undefined {
  if (value === null) return undefined;
  if (typeof value === "string" || KIT_ARGUMENTS.includes(field)) {
    return sanitize(value) === String(value) && !takesOnly(schema, "array") ? String(value) : undefined;
  }
  // Where text is valid as it is, it would stay text. And repair reads no number that may have been rounded.
  const alternatives = alternativesOf(schema);
  const staysText = alternatives.some(({ type }) => !type || type === "string") ||
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return staysText ? undefined : sanitizedJson(value);
}
