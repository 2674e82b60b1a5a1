import { asSentence } from "../../base/text.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { mapChildren } from "../../schema/map-children.ts";

const FORMATS: Record<string, string | undefined> = {
  "date": "A date, such as 2026-03-04.",
  "date-time": "An ISO date and time, such as 2026-03-04T09:30:00Z.",
  "time": "A time, such as 09:30:00.",
  "duration": "An ISO duration, such as P1DT12H.",
};

/** A longer pattern is a library's, for something that has a name, and it would teach a model nothing. */
const MAX_PATTERN_LENGTH = 80;

/**
 * A copy of an input schema whose descriptions repeat the rules that a model can't guess. Codex removes formats,
 * patterns, bounds and defaults before its model sees a schema.
 */
export function withRulesInWords(schema: JsonSchema): JsonSchema {
  const { description = "" } = schema;
  const rules = rulesOf(schema).join(" ");
  return {
    ...mapChildren(schema, withRulesInWords),
    ...rules && { description: description ? `${asSentence(description)} ${rules}` : rules },
  };
}

function rulesOf(schema: JsonSchema): string[] {
  const { format, pattern, description = "", exclusiveMinimum: above, exclusiveMaximum: below } = schema;
  const { minimum, maximum, minLength, maxLength, minItems, maxItems } = schema;
  // Nobody needs to be told that an amount is positive, or that a text is not empty.
  const isSurprising = (least: unknown): boolean => least !== undefined && least !== 0 && least !== 1;
  return [
    // The description may have an example already.
    !description.includes("such as") && FORMATS[format ?? ""],
    !format && typeof pattern === "string" && pattern.length <= MAX_PATTERN_LENGTH && `Matches /${pattern}/.`,
    isSurprising(minimum) && `At least ${minimum}.`,
    isSurprising(above) && `More than ${above}.`,
    maximum !== undefined && `At most ${maximum}.`,
    below !== undefined && `Less than ${below}.`,
    isSurprising(minLength) && `At least ${minLength} characters.`,
    maxLength !== undefined && `At most ${maxLength} characters.`,
    isSurprising(minItems) && `At least ${minItems} items.`,
    maxItems !== undefined && `At most ${maxItems} items.`,
    schema.default !== undefined && `The default is ${JSON.stringify(schema.default)}.`,
  ].filter((rule) => typeof rule === "string");
}

/** A list's input schema with a `cursor` that is any text, since the cursor of a split page is not the author's. */
export function withOwnCursor(schema: JsonSchema): JsonSchema {
  const { description = "From the Next page action of an earlier result" } = schema.properties?.cursor ?? {};
  return { ...schema, properties: { ...schema.properties, cursor: { type: "string", description } } };
}
