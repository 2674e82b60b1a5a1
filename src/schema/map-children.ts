import { isObject } from "../base/objects.ts";
import type { JsonSchema } from "./json-schema.ts";

/** A copy of an advertised input schema, with `change` applied to each schema that is directly inside it. */
export function mapChildren(schema: JsonSchema, change: (child: JsonSchema) => JsonSchema): JsonSchema {
  const { properties, additionalProperties, items, anyOf } = schema;
  return {
    ...schema,
    ...properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, field]) => [name, change(field)]),
      ),
    },
    ...isObject(additionalProperties) && { additionalProperties: change(additionalProperties) },
    ...isObject(items) && { items: change(items) },
    ...anyOf && { anyOf: anyOf.map((alternative) => change(alternative)) },
  };
}
