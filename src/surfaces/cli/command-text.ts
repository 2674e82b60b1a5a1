import { KIT_ARGUMENTS } from "../../contract/kit.ts";
import { alternativesOf, takesOnly } from "../../contract/text-arguments.ts";
import type { Action } from "../../contract/wire.ts";
import { type Flag, type Grammar, type Syntax, termOf } from "./grammar.ts";
import { keyAsFlag } from "./retry-key.ts";
import { sanitize, sanitizedJson, shellWord } from "./sanitize.ts";

/** The commands that make these calls. An action that is not in the grammar is skipped. */
export function commandsFor(name: string, grammar: Grammar, actions: readonly Action[] = []): string[] {
  return actions.flatMap(({ capability, args }) => {
    const syntax = grammar.get(capability);
    return syntax ? [commandText(name, syntax, keyAsFlag({ ...args }))] : [];
  });
}

/** The line that a POSIX shell turns into exactly these arguments, with a placeholder for each that is missing. */
export function commandText(name: string, syntax: Syntax, args: Record<string, unknown>): string {
  const { words, flags, positional } = syntax;
  const remaining = new Map(Object.entries(args));
  const line = [name, ...words];
  const placeholders: string[] = [];
  let position = 0;
  for (const flag of new Set([...positional, ...flags])) {
    const { field, long } = flag;
    // Once a positional argument is left out or written as a flag, a later word would be read in its place.
    const isNextWord = flag === positional[position];
    if (!remaining.has(field)) {
      if (!flag.required) continue;
      // Placeholders go last. A line that ends in `>` is a syntax error, so nobody can run it unfilled.
      placeholders.push(isNextWord ? termOf(flag) : placeholderFor(flag));
      if (isNextWord) position++;
      continue;
    }
    const value = remaining.get(field);
    const text = textOf(value, flag);
    if (flag.negation && typeof value === "boolean") line.push(value ? long : flag.negation);
    else if (flag.negation || text === undefined) continue;
    else if (isNextWord && !placeholders.length && !text.startsWith("-")) {
      line.push(shellWord(text));
      position++;
    } else line.push(long, shellWord(text));
    remaining.delete(field);
  }
  if (remaining.size) line.push("--args", shellWord(sanitizedJson(Object.fromEntries(remaining))));
  return [...line, ...placeholders].join(" ");
}

function placeholderFor({ long, negation }: Flag): string {
  return negation ? `<${long.slice(2)}: ${long} or ${negation}>` : `${long} <${long.slice(2)}>`;
}

/** The text that the pipeline reads back as this value, if there is any. */
function textOf(value: unknown, { field, schema }: Flag): string | undefined {
  if (value === null) return undefined;
  if (typeof value === "string" || KIT_ARGUMENTS.includes(field)) {
    return sanitize(value) === String(value) && !takesOnly(schema, "array") ? String(value) : undefined;
  }
  // The pipeline does not convert text if the field accepts text, or if the number may have been rounded.
  const alternatives = alternativesOf(schema);
  const staysText = alternatives.some(({ type }) => !type || type === "string") ||
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return staysText ? undefined : sanitizedJson(value);
}
