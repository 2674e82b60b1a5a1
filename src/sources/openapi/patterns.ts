// A document's pattern may backtrack for hours on a short text, and JavaScript can't stop it. So a pattern is run
// only where its worst case is small. The API checks the other texts.
import { compiled } from "../../schema/constraints.ts";

/** Whether a text matches. Undefined if that could take too long to find out. */
export type Matcher = (text: string) => boolean | undefined;

const MAX_TRIES_PER_CHARACTER = 256;

/** An escape, a class, the start of a group, a quantifier or one character. */
const TOKEN = /\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\\\]])*\]|\(\??|(?:[*+?]|\{\d+,?\d*\})\??|./gsu;

/** The matcher for a pattern. One in the dialect of another language never knows. */
export function matcherOf(pattern: string): Matcher {
  const regex = compiled(pattern);
  const choices = regex && choicesIn(pattern);
  if (!choices) return () => undefined;
  return (text) => {
    const places = text.length + 1;
    const tries = choices.reduce((product, ways) => product * Math.min(ways, places), 1);
    return tries <= MAX_TRIES_PER_CHARACTER * places ? regex.test(text) : undefined;
  };
}

/** The number of ways to go on at each choice in a pattern. Undefined if a group that has a choice is repeated. */
function choicesIn(pattern: string): number[] | undefined {
  const choices: number[] = [];
  const outer: { start: number; branches: number }[] = [];
  let group = { start: 0, branches: 1 };
  let followsChoice = false;
  for (const [token] of pattern.matchAll(TOKEN)) {
    const [least, most] = repeatsOf(token);
    if (followsChoice && most > 1 || /^\\[1-9k]/.test(token)) return undefined;
    if (most > least) choices.push(most - least + 1);
    followsChoice = false;
    if (token === "|") group.branches++;
    else if (token.startsWith("(")) {
      outer.push(group);
      group = { start: choices.length, branches: 1 };
    } else if (token === ")") {
      if (group.branches > 1) choices.push(group.branches);
      followsChoice = choices.length > group.start;
      group = outer.pop()!;
    }
  }
  // Without an anchor, a match may start anywhere.
  return pattern.startsWith("^") && group.branches === 1 ? choices : [...choices, group.branches, Infinity];
}

function repeatsOf(token: string): [least: number, most: number] {
  if (/^[*+]/.test(token)) return [0, Infinity];
  if (token.startsWith("?")) return [0, 1];
  const [, least = 1, comma, most] = /^\{(\d+)(,?)(\d*)/.exec(token) ?? [];
  return [Number(least), comma ? Number(most || Infinity) : Number(least)];
}
