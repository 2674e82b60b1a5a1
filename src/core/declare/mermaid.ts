import type { Resource } from "./api.ts";

/**
 * Returns a resource's lifecycle as a Mermaid state diagram.
 *
 * @example
 * ```ts
 * import { type Resource, toMermaid } from "@afford/chat-kit";
 *
 * declare const invoice: Resource;
 *
 * console.log(toMermaid(invoice));
 * ```
 */
export function toMermaid({ lifecycle }: Resource): string {
  const { states, initial, transitions } = lifecycle.definition;
  // A state that Mermaid would not read as a name gets an alias, and its own name as a label.
  const isPlain = (state: string): boolean => /^[a-z]\w*$/i.test(state) && !KEYWORDS.test(state);
  const id = (state: string): string => isPlain(state) ? state : `_${states.indexOf(state)}`;
  const lines = [
    ...states.filter((state) => !isPlain(state)).map((state) => `state "${label(state)}" as ${id(state)}`),
    `[*] --> ${id(initial)}`,
    ...transitions.flatMap(({ name, from, to }) =>
      [from].flat().flatMap((start) =>
        [to].flat().map((end) => `${id(start)} --> ${id(end)}: ${label(name)}`)
      )
    ),
    ...states.filter((state) => lifecycle.isTerminal(state)).map((state) => `${id(state)} --> [*]`),
  ];
  return ["stateDiagram-v2", ...lines].join("\n  ");
}

const KEYWORDS = /^(state|note|end|class|classDef|style|direction|default|click|href|scale|hide|as)$/i;

function label(text: string): string {
  return text.replace(/[^\p{L}\p{N}_ -]/gu, (character) => `#${character.codePointAt(0)};`);
}
