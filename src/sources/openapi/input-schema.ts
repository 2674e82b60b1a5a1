// An operation's arguments as one schema that needs nothing else of the document.
import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { fieldsOf, isObject, pick } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { type LibraryIssue, type Schema, withJsonSchema } from "../../schema/standard-schema.ts";
import { type ApiDocument, listOf } from "./document.ts";

/** The keywords that are copied. The API validates the request too, so it is safe to leave rarer ones out. */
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

/** A larger recursive schema, such as one for rich text, accepts any value where it would recur. */
const MAX_PARTS_WITH_RECURSION = 20;

const TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];

/** The schema of arguments that have these fields. Throws on a `$ref` that leads nowhere. */
export function inputSchema(
  document: ApiDocument,
  fields: { name: string; schema: unknown; required: boolean }[],
): Schema<unknown, Record<string, unknown>> {
  const $defs: Record<string, JsonSchema> = {};
  const keys = new Map<string, string>();
  /** The references that lead back into a schema that holds them. */
  const recursions: JsonSchema[] = [];

  function refer(schema: JsonSchema, ref: string): void {
    const isNew = !keys.has(ref);
    if (isNew) keys.set(ref, `s${keys.size}`);
    const key = keys.get(ref)!;
    schema.$ref = `#/$defs/${key}`;
    if (isNew) $defs[key] = copy(document.target(ref));
    else if (!$defs[key]) recursions.push(schema);
  }

  function copy(node: unknown): JsonSchema {
    if (!isObject(node)) return {};
    const schema: Record<string, unknown> = { ...pick(node, ["const", "default"]), ...choicesOf(node) };
    for (const [type, keywords] of Object.entries(KEPT)) {
      // deno-lint-ignore valid-typeof
      for (const keyword of keywords) if (typeof node[keyword] === type) schema[keyword] = node[keyword];
    }
    if (isPattern(node.pattern)) schema.pattern = node.pattern;
    if (typeof node.$ref === "string") refer(schema, node.$ref);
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
    // An object that lists no fields would otherwise accept any field.
    ...!fields.length && { additionalProperties: false },
    $defs,
  };
  if (keys.size > MAX_PARTS_WITH_RECURSION) { for (const schema of recursions) delete schema.$ref; }
  return withJsonSchema(validatorOf(json), json);
}

/** A node's `type` and `enum`. Few documents list null in the `enum` of a field that is nullable. */
function choicesOf(node: Record<string, unknown>): JsonSchema {
  const types = [node.type].flat().filter((type) => TYPES.includes(type));
  const isText = types.includes("string") && types.every((type) => type === "string" || type === "null");
  // YAML reads an unquoted 1 or true among the choices of a string as a number or a boolean.
  const values = listOf(node.enum).map((value) => isText && value !== null ? String(value) : value);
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

/** Limits integers to 2^53. A larger one has already been rounded, so as an id it would name another record. */
function withSafeIntegers(_key: string, node: unknown): unknown {
  if (!isObject(node) || ![node.type].flat().includes("integer")) return node;
  const { MIN_SAFE_INTEGER: least, MAX_SAFE_INTEGER: most } = Number;
  return {
    ...node,
    minimum: Math.max(Number(node.minimum ?? least), least),
    maximum: Math.min(Number(node.maximum ?? most), most),
  };
}

function validatorOf(json: JsonSchema): Schema<unknown, Record<string, unknown>> {
  let validator: Validator | undefined;
  function validate(
    value: unknown,
  ): ReturnType<Schema<unknown, Record<string, unknown>>["~standard"]["validate"]> {
    // A large API has many operations that are never called.
    validator ??= new Validator(JSON.parse(JSON.stringify(json), withSafeIntegers), "2020-12", false);
    const { valid, errors } = validator.validate(value);
    return valid ? { value: fieldsOf(value) } : { issues: issuesOf(errors) };
  }
  return { "~standard": { version: 1, vendor: "chat-kit", validate } };
}

/** The keywords that only say that something inside them has failed. */
const OUTER = ["$ref", "allOf", "properties", "additionalProperties", "items"];

function issuesOf(errors: OutputUnit[]): LibraryIssue[] {
  const issues: { message: string; path: string[] }[] = [];
  let union: { at: string; issue: typeof issues[number] } | undefined;
  for (const error of errors.filter(({ keyword }) => !OUTER.includes(keyword))) {
    const issue = issueOf(error);
    // The errors of a union's alternatives follow the union's own error. They are merged into one issue.
    if (union && `${error.instanceLocation}/`.startsWith(`${union.at}/`)) {
      const cause = ` ${[...issue.path.slice(union.issue.path.length), issue.message].join(": ")}`;
      if (union.issue.message.length < 200 && !union.issue.message.includes(cause)) {
        union.issue.message += cause;
      }
      continue;
    }
    if (error.keyword === "anyOf") union = { at: error.instanceLocation, issue };
    issues.push(issue);
  }
  return issues;
}

function issueOf({ keyword, instanceLocation, error }: OutputUnit): { message: string; path: string[] } {
  const path = instanceLocation.split("/").slice(1)
    .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  if (keyword === "required") return { message: "required.", path: [...path, /"(.*)"/s.exec(error)![1]] };
  if (keyword === "anyOf") return { message: "fits none of its alternatives.", path };
  // The library's message is wrong when the value equals the bound.
  if (keyword === "exclusiveMinimum") {
    return { message: error.replace("is less than", "is not greater than"), path };
  }
  return { message: error, path };
}
