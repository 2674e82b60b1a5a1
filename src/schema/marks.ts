// Corrections that more than one library's JSON Schema needs.
import type { JsonSchema } from "./json-schema.ts";

/** Marks a schema that may describe an object or array as one whose value goes through a transform. */
export function markTransformed(json: JsonSchema): void {
  const isCompound = json.$ref || json.anyOf || json.oneOf || json.allOf;
  if (isCompound || json.type === "object" || json.type === "array") json.transformed = true;
}

/** Stops requiring the keys that the validator fills in when they are absent. */
export function dropRequired(json: JsonSchema, isFilledIn: (key: string) => boolean): void {
  json.required &&= json.required.filter((key) => !isFilledIn(key));
}
