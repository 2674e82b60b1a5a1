// An operation's arguments as one schema that needs nothing else of the document.
import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { fieldsOf, isObject, pick } from "../base/objects.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { type LibraryIssue, type Schema, withJsonSchema } from "../schema/standard-schema.ts";
import { type ApiDocument, listOf } from "./document.ts";

/** The keywords that are copied. The API has the last word, so leaving a rarer rule out refuses nothing valid. */
const KEPT: Record<string, string[]> = {
  string: ["title", "description", "format"],
  number: [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
  ],
};

const TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];

/** The schema of arguments that have these fields. Throws on a `$ref` that leads nowhere. */
export function inputSchema(
  document: ApiDocument,
  fields: { name: string; schema: unknown; required: boolean }[],
): Schema<unknown, Record<string, unknown>> {
  const $defs: Record<string, JsonSchema> = {};
  const keys = new Map<string, string>();

  function refTo(ref: string): string {
    if (!keys.has(ref)) {
      const key = `s${keys.size}`;
      keys.set(ref, key);
      $defs[key] = copy(document.target(ref));
    }
    return `#/$defs/${keys.get(ref)}`;
  }

  function copy(node: unknown): JsonSchema {
    if (!isObject(node)) return {};
    const schema: Record<string, unknown> = { ...pick(node, ["const", "default"]), ...choicesOf(node) };
    for (const [type, keywords] of Object.entries(KEPT)) {
      // deno-lint-ignore valid-typeof
      for (const keyword of keywords) if (typeof node[keyword] === type) schema[keyword] = node[keyword];
    }
    if (isPattern(node.pattern)) schema.pattern = node.pattern;
    if (typeof node.$ref === "string") schema.$ref = refTo(node.$ref);
    if (isObject(node.items)) schema.items = copy(node.items);
    if (isObject(node.properties)) {
      const writable = Object.entries(node.properties).filter(([, field]) =>
        !document.resolve(field).readOnly
      );
      schema.properties = Object.fromEntries(writable.map(([name, field]) => [name, copy(field)]));
      schema.required = listOf(node.required).filter((name) => writable.some(([key]) => key === name));
    }
    // With `false`, the parts of an `allOf` would refuse each other's fields. The kit drops undeclared ones.
    if (node.additionalProperties || node.patternProperties) {
      schema.additionalProperties = copy(node.additionalProperties);
    }
    if (listOf(node.allOf).length) schema.allOf = listOf(node.allOf).map(copy);
    // The alternatives of a published `oneOf` often overlap, and would then refuse what both allow.
    const alternatives = listOf(node.oneOf ?? node.anyOf);
    if (alternatives.length) schema.anyOf = alternatives.map(copy);
    return schema;
  }

  const json: JsonSchema = {
    type: "object",
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, copy(schema)])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
    // An object that lists no fields would otherwise take any.
    ...!fields.length && { additionalProperties: false },
    $defs,
  };
  return withJsonSchema(validatorOf(json), json);
}

/** A node's `type` and `enum`. Few documents list null in the `enum` of a field that is nullable. */
function choicesOf(node: Record<string, unknown>): JsonSchema {
  const types = [node.type].flat().filter((type) => TYPES.includes(type));
  const values = listOf(node.enum);
  return {
    ...types.length && { type: types.length > 1 ? types : types[0] },
    ...values.length && { enum: [...new Set([...values, ...types.includes("null") ? [null] : []])] },
  } as JsonSchema;
}

/** Documents also have patterns in the dialects of other languages. */
function isPattern(pattern: unknown): boolean {
  try {
    return typeof pattern === "string" && !!new RegExp(pattern, "u");
  } catch {
    return false;
  }
}

function validatorOf(json: JsonSchema): Schema<unknown, Record<string, unknown>> {
  let validator: Validator | undefined;
  function validate(
    value: unknown,
  ): ReturnType<Schema<unknown, Record<string, unknown>>["~standard"]["validate"]> {
    // A large API has many operations that are never called.
    validator ??= new Validator(structuredClone(json) as object, "2020-12", false);
    const { valid, errors } = validator.validate(value);
    return valid ? { value: fieldsOf(value) } : { issues: issuesOf(errors) };
  }
  return { "~standard": { version: 1, vendor: "chat-kit", validate } };
}

/** The keywords that only say that something inside them has failed. */
const OUTER = ["$ref", "allOf", "properties", "additionalProperties", "items"];

function issuesOf(errors: OutputUnit[]): LibraryIssue[] {
  const issues = errors.filter(({ keyword }) => !OUTER.includes(keyword)).map(
    ({ keyword, instanceLocation, error }) => {
      const path = instanceLocation.split("/").slice(1)
        .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
      const missing = keyword === "required" ? /"(.*)"/s.exec(error)?.slice(1) : undefined;
      // The library's words for this one are wrong where the value equals the bound.
      const message = keyword === "exclusiveMinimum"
        ? error.replace("is less than", "is not greater than")
        : error;
      return { message, path: [...path, ...missing ?? []], isUnion: keyword === "anyOf" };
    },
  );
  // What is wrong by each alternative of a union would mislead. The kit looks inside a union by itself.
  const unions = issues.filter(({ isUnion }) => isUnion);
  const isInUnion = (issue: typeof issues[number]): boolean =>
    unions.some((union) =>
      issues.indexOf(union) < issues.indexOf(issue) &&
      union.path.every((step, depth) => issue.path[depth] === step)
    );
  return issues.slice(0, 100).filter((issue) => !isInUnion(issue));
}
