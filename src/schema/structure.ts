// The parts of an advertised schema that inputs and outputs share.
import type { JsonSchema } from "./json-schema.ts";
import { type isRequired, itemsOf, type Shape, type Variant } from "./shape.ts";

type Write = (shape: Shape) => JsonSchema;

/** A variant's type and children. With no `write`, the children are left out. */
export function structure(
  variant: Variant,
  write: Write | undefined,
  requires: typeof isRequired,
): JsonSchema {
  const { type, fields, rest } = variant;
  if (type === "array") {
    const items = itemsOf(variant);
    return { type, items: items && write ? orNull(items, write(items)) : {} };
  }
  if (!fields || !write) return type ? { type } : {};

  const schema: JsonSchema = { type };
  const required = [...fields.keys()].filter((key) => requires(variant, key));
  if (fields.size) {
    schema.properties = Object.fromEntries([...fields].map(([key, shape]) => [key, write(shape)]));
  }
  if (required.length) schema.required = required;
  if (rest) schema.additionalProperties = rest.variants.every((value) => value.type) ? write(rest) : true;
  return schema;
}

/** The shortest schema that accepts what any of the alternatives accepts. */
export function union(alternatives: JsonSchema[]): JsonSchema {
  if (alternatives.length === 1) return alternatives[0];
  const distinct = new Map<string, JsonSchema>();
  for (const schema of alternatives) {
    if (!schema.type && !schema.$ref) return {};
    const key = JSON.stringify({ ...schema, enum: schema.enum && true });
    const earlier = distinct.get(key)?.enum;
    distinct.set(key, earlier ? { ...schema, enum: [...new Set([...earlier, ...schema.enum!])] } : schema);
  }
  const anyOf = [...distinct.values()];
  return anyOf.length > 1 ? { anyOf } : anyOf[0] ?? {};
}

/** Adds null to the schema of an optional value that has no key, such as an array's item. JSON writes it as null. */
export function orNull({ variants }: Shape, schema: JsonSchema): JsonSchema {
  if (!variants.some(({ keywords }) => keywords.omissible)) return schema;
  return union([...schema.anyOf ?? [schema], { type: "null" }]);
}
