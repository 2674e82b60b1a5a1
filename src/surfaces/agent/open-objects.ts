import { isObject } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";

/**
 * A copy of an input schema in which each open object says `additionalProperties: {}`. The AI SDK rewrites
 * `true`, or a missing keyword, to `false`. It leaves `{}` alone, which means the same as `true`.
 */
export function withOpenObjects(schema: JsonSchema): JsonSchema {
  const { type, properties, items, anyOf, additionalProperties: others } = schema;
  const isOpen = type === "object" && (others ?? !properties) === true;
  return {
    ...schema,
    ...isOpen && { additionalProperties: {} },
    ...isObject(others) && { additionalProperties: withOpenObjects(others) },
    ...isObject(items) && { items: withOpenObjects(items) },
    ...anyOf && { anyOf: anyOf.map(withOpenObjects) },
    ...properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, field]) => [name, withOpenObjects(field)]),
      ),
    },
  };
}
