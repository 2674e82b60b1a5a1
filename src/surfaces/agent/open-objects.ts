import type { JsonSchema } from "../../schema/json-schema.ts";
import { mapChildren } from "../../schema/map-children.ts";

/**
 * A copy of an input schema in which each open object says `additionalProperties: {}`. The AI SDK rewrites
 * `true`, or a missing keyword, to `false`. It leaves `{}` alone, which means the same as `true`.
 */
export function withOpenObjects(schema: JsonSchema): JsonSchema {
  const { type, properties, additionalProperties: others } = schema;
  const isOpen = type === "object" && (others ?? !properties) === true;
  return { ...mapChildren(schema, withOpenObjects), ...isOpen && { additionalProperties: {} } };
}
