// json-schema-to-typescript trusts its input: it fetches a `$ref`, and pastes a `tsType` as code. So it is given
// a new schema, made only of the keywords below.
import { fieldsOf, isObject } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { sanitizeLines } from "../../surfaces/cli/sanitize.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";

/** The TypeScript name for each `$ref` that may be used. */
export type References = ReadonlyMap<string, string>;

const UNKNOWN = { tsType: "unknown" };
const SCALARS = ["string", "number", "integer", "boolean", "null"];

/** Text that can't end a block comment, or be read as a tag such as `@deprecated`. */
export function commentText(text: string): string {
  return sanitizeLines(text).replaceAll("*/", "*\\/").replace(/(?<!\w)@/g, "\\@");
}

/** A copy of a server's schema that is safe to print. Throws on a schema that no kit would send. */
export function safeSchema(schema: unknown, references: References): JsonSchema {
  if (schema === undefined || schema === true) return { ...UNKNOWN };
  if (!isObject(schema)) throw new TypeError("a part of it is not a schema");
  const { description } = schema;
  return {
    ...structureOf(schema, references),
    ...typeof description === "string" && { description: commentText(description) },
  };
}

/** Whether a schema is a `$ref`, or a union that has one. As a definition it could be `type A = A`. */
export function isAlias(schema: unknown): boolean {
  const { $ref, anyOf } = fieldsOf(schema);
  return $ref !== undefined || Array.isArray(anyOf) && anyOf.some(isAlias);
}

function structureOf(schema: Record<string, unknown>, references: References): JsonSchema {
  const { $ref, anyOf, enum: values, type, items } = schema;
  if ($ref !== undefined) {
    const tsType = references.get(String($ref));
    if (!tsType) throw new TypeError(`the $ref ${quote(String($ref))} is not in the schema's own $defs`);
    return { tsType };
  }
  if (anyOf !== undefined) return { anyOf: listOf(anyOf).map((one) => safeSchema(one, references)) };
  if (values !== undefined) {
    if (listOf(values).every((value) => value === null || typeof value !== "object")) {
      return { enum: listOf(values) };
    }
    throw new TypeError("an enum holds an object or a list");
  }
  if (type === undefined) return { ...UNKNOWN };
  if (type === "object") return objectOf(schema, references);
  if (type === "array") return { type, items: safeSchema(items, references) };
  if (typeof type === "string" && SCALARS.includes(type)) return { type };
  throw new TypeError("a type is not a JSON type");
}

function objectOf(schema: Record<string, unknown>, references: References): JsonSchema {
  const { properties, required, additionalProperties: rest } = schema;
  const fields = Object.entries(fieldsOf(properties));
  const record = { type: "object", additionalProperties: safeSchema(rest || undefined, references) };
  if (!fields.length) return record;
  const object = {
    type: "object",
    properties: Object.fromEntries(fields.map(([name, field]) => [name, safeSchema(field, references)])),
    required: fields.map(([name]) => name).filter((name) =>
      Array.isArray(required) && required.includes(name)
    ),
    additionalProperties: false,
  };
  // In one object type, each field would have to fit the index signature.
  return rest ? { allOf: [object, record] } : object;
}

function listOf(value: unknown): unknown[] {
  if (Array.isArray(value) && value.length) return value;
  throw new TypeError("an enum or an anyOf lists nothing");
}
