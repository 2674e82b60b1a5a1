import { compiled } from "./constraints.ts";
import { fileForm } from "./file-form.ts";
import type { JsonSchema } from "./json-schema.ts";
import { nativeForm } from "./native.ts";
import { itemsOf, type Shape, unite, type Variant } from "./shape.ts";

/** What ArkType says of a type that JSON Schema lacks. */
interface Unrepresented {
  code: string;
  domain?: string;
  proto?: unknown;
  base: JsonSchema;
}

/** The options for ArkType's own converter. */
export const ARKTYPE_OPTIONS = {
  fallback: ({ code, domain, proto, base }: Unrepresented): JsonSchema => ({
    ...base,
    ...proto === File ? fileForm({}) : nativeForm(domain ?? code),
  }),
};

/**
 * Marks `string.numeric.parse` and `string.date.parse` as coercions. ArkType's JSON Schema does not name them,
 * but shows numeric text that comes out as a number, and the text of a date that comes out as a Date.
 */
export function markParsers(
  input: Shape | undefined,
  output: Shape | undefined,
  seen = new Set<Shape>(),
): void {
  if (!input || !output || seen.has(input)) return;
  seen.add(input);
  const results = output.variants;
  const inResults = (child: (result: Variant) => Shape | undefined): Shape | undefined =>
    unite(results.map(child));

  for (const variant of input.variants) {
    const { type, keywords, fields = [], tuple = [], rest } = variant;
    for (const [key, field] of fields) markParsers(field, inResults(({ fields }) => fields?.get(key)), seen);
    tuple.forEach((item, index) => markParsers(item, inResults(({ tuple }) => tuple?.[index]), seen));
    markParsers(rest, inResults(itemsOf), seen);

    const staysText = results.some((result) =>
      result.type === "string" && !result.keywords.native &&
      result.keywords.format === keywords.format && result.keywords.pattern === keywords.pattern
    );
    if (type !== "string" || keywords.native || staysText) continue;
    if (keywords.format === "date-time" && results.some((result) => result.keywords.native === "date")) {
      Object.assign(keywords, { coerces: "date", formatIsHint: !keywords.pattern });
    } else if (
      isNumeric(keywords.pattern) && results.some(({ type }) => type === "number" || type === "integer")
    ) {
      keywords.coerces = "number";
    }
  }
}

function isNumeric(pattern: unknown): boolean {
  const regex = compiled(pattern);
  return !!regex && regex.test("-1.5") && !regex.test("-1.5x");
}
