// Validates arguments in time that grows no faster than they do. The library checks one value's own keywords. Its walk
// is not used, because that checks a value again for each way to reach it, which doubles with each level of a union.
import { type Schema as LibrarySchema, validate } from "@cfworker/json-schema";
import { fieldsOf, isObject, pick } from "../../base/objects.ts";
import type { LibraryIssue, Schema } from "../../schema/standard-schema.ts";
import type { Path } from "../../schema/walk.ts";
import { type Matcher, matcherOf } from "./patterns.ts";
import type { CopiedSchema } from "./schema-copy.ts";

const MAX_ISSUES = 100;
const MAX_UNION_MESSAGE_LENGTH = 200;

// deno-fmt-ignore
const OWN_KEYWORDS = [
  "type", "const", "enum", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength",
  "maxLength", "minItems", "maxItems",
];

/** The library's checks of other formats refuse valid text, or take too long. So may these, past `MAX_FORMAT_LENGTH`. */
// deno-fmt-ignore
const FORMATS: unknown[] = [
  "date", "time", "date-time", "duration", "uri", "uri-reference", "uri-template", "email", "hostname", "ipv4", "ipv6",
  "uuid", "json-pointer", "relative-json-pointer",
];
const MAX_FORMAT_LENGTH = 8192;

interface Issue extends LibraryIssue {
  path: Path;
}

/** A schema, prepared once. */
interface Rule {
  own: LibrarySchema;
  pattern: Matcher | undefined;
  keyPatterns: [Matcher, CopiedSchema][];
}

/** The schema of a key that its object refuses. */
const NO_VALUE: CopiedSchema = {};

const rules = new WeakMap<CopiedSchema, Rule>();

/** The validator for a copied schema. */
export function validatorOf(root: CopiedSchema): Schema<unknown, Record<string, unknown>> {
  return {
    "~standard": {
      version: 1,
      vendor: "chat-kit",
      validate(value) {
        const issues = issuesIn(value, root);
        return issues.length ? { issues } : { value: fieldsOf(value) };
      },
    },
  };
}

/** What is wrong with a value. */
export function issuesIn(given: unknown, root: CopiedSchema): LibraryIssue[] {
  const known = new Map<CopiedSchema, Map<unknown, boolean>>();
  const latest = new Map<CopiedSchema, [value: unknown, fits: boolean]>();
  const targetOf = ($ref: string): CopiedSchema => root.$defs![$ref.slice("#/$defs/".length)];

  function fits(value: unknown, schema: CopiedSchema): boolean {
    const { $ref, allOf = [], anyOf } = schema;
    if (faultsOf(value, schema).length || $ref && !fitsShared(value, targetOf($ref))) return false;
    if (!allOf.every((part) => fits(value, part)) || anyOf?.every((one) => !fits(value, one))) return false;
    return !hasChildren(schema) ||
      keysOf(value).every((key) =>
        schemasAt(schema, key).every((child) => fits(Reflect.get(value as object, key), child))
      );
  }

  /** Only a `$ref` can lead to one schema twice. A plain value has no children, so its checks come in a row. */
  function fitsShared(value: unknown, schema: CopiedSchema): boolean {
    if (typeof value !== "object" || value === null) {
      const last = latest.get(schema);
      if (!last || last[0] !== value) latest.set(schema, [value, fits(value, schema)]);
      return latest.get(schema)![1];
    }
    const results = known.get(schema) ?? new Map<unknown, boolean>();
    known.set(schema, results);
    if (!results.has(value)) results.set(value, fits(value, schema));
    return results.get(value)!;
  }

  /** Yields the issues of a value that has to fit all of `schemas`. */
  function* explain(value: unknown, schemas: CopiedSchema[], path: Path, inUnion: boolean): Generator<Issue> {
    const parts = new Set(schemas);
    for (const schema of parts) {
      const { $ref, allOf = [], anyOf } = schema;
      for (const part of $ref ? [targetOf($ref), ...allOf] : allOf) parts.add(part);
      for (const fault of faultsOf(value, schema)) yield { ...fault, path: [...path, ...fault.path] };
      if (!anyOf?.every((one) => !fits(value, one))) continue;
      if (inUnion) { for (const one of anyOf) parts.add(one); }
      else yield { path, message: unionMessage(value, anyOf) };
    }
    const parents = [...parts].filter(hasChildren);
    for (const key of parents.length ? keysOf(value) : []) {
      const child = Reflect.get(value as object, key);
      const failed = parents.flatMap((part) => schemasAt(part, key)).filter((one) => !fits(child, one));
      if (failed.length) yield* explain(child, failed, [...path, key], inUnion);
    }
  }

  function unionMessage(value: unknown, alternatives: CopiedSchema[]): string {
    let text = "fits none of its alternatives.";
    for (const { path, message } of explain(value, alternatives, [], true)) {
      const cause = ` ${[...path, message].join(": ")}`;
      if (!text.includes(cause)) text += cause;
      if (text.length >= MAX_UNION_MESSAGE_LENGTH) break;
    }
    return text;
  }

  const issues: Issue[] = [];
  for (const issue of explain(given, [root], [], false)) {
    // An issue for the whole value lets the kit repair the parts that are not listed.
    if (issues.push(issue) === MAX_ISSUES) return [...issues, { path: [], message: "has more issues." }];
  }
  return issues;
}

/** What is wrong with a value itself, whatever its fields and items hold. */
function faultsOf(value: unknown, schema: CopiedSchema): Issue[] {
  // The library throws on a value that JSON does not have.
  if (/^(undefined|bigint|function|symbol)$/.test(typeof value)) {
    return [{ path: [], message: "expected JSON." }];
  }
  if (schema === NO_VALUE) return [{ path: [], message: "unknown field." }];
  const { own, pattern } = ruleOf(schema);
  const isLong = typeof value === "string" && value.length > MAX_FORMAT_LENGTH;
  const faults = validate(value, isLong ? { ...own, format: undefined } : own, "2020-12", {}, false).errors
    .map(({ keyword, error }): Issue => ({
      path: [],
      // The library's message is wrong when the value equals the bound.
      message: keyword === "exclusiveMinimum" ? error.replace("is less than", "is not greater than") : error,
    }));
  if (typeof value === "string") {
    if (pattern?.(value) === false) faults.push({ path: [], message: "String does not match pattern." });
    if (schema.format === "url" && !URL.canParse(value)) {
      faults.push({ path: [], message: 'String does not match format "url".' });
    }
  } else if (isObject(value)) {
    for (const key of schema.required ?? []) {
      if (!Object.hasOwn(value, key) || value[key] === undefined) {
        faults.push({ path: [key], message: "required." });
      }
    }
  }
  return faults;
}

function ruleOf(schema: CopiedSchema): Rule {
  let rule = rules.get(schema);
  if (rule) return rule;
  const own = pick(schema, OWN_KEYWORDS) as LibrarySchema;
  if (!FORMATS.includes(own.format)) delete own.format;
  // An integer past 2^53 has already been rounded, so as an id it would name another record.
  if ([own.type].flat().includes("integer")) {
    own.minimum = Math.max(own.minimum ?? -Infinity, Number.MIN_SAFE_INTEGER);
    own.maximum = Math.min(own.maximum ?? Infinity, Number.MAX_SAFE_INTEGER);
  }
  rule = {
    own,
    pattern: schema.pattern === undefined ? undefined : matcherOf(schema.pattern),
    keyPatterns: Object.entries(schema.patternProperties ?? {}).map(([key, one]) => [matcherOf(key), one]),
  };
  rules.set(schema, rule);
  return rule;
}

function hasChildren(schema: CopiedSchema): boolean {
  const { properties, patternProperties, additionalProperties, prefixItems, items } = schema;
  return !!(properties || patternProperties || additionalProperties || prefixItems || items);
}

function keysOf(value: unknown): Path {
  if (Array.isArray(value)) return [...value.keys()];
  return isObject(value) ? Object.keys(value).filter((key) => value[key] !== undefined) : [];
}

/** The schemas that a field or an item has to fit. */
function schemasAt(schema: CopiedSchema, key: string | number): CopiedSchema[] {
  const { properties = {}, additionalProperties: others, prefixItems, items } = schema;
  if (typeof key === "number") return [prefixItems?.[key] ?? items ?? []].flat();
  const found = Object.hasOwn(properties, key) ? [properties[key]] : [];
  let isOther = !found.length;
  for (const [matcher, child] of ruleOf(schema).keyPatterns) {
    const matches = matcher(key);
    if (matches) found.push(child);
    if (matches !== false) isOther = false;
  }
  return isOther && others !== undefined ? [others || NO_VALUE] : found;
}
