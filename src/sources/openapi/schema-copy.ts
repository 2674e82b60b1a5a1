// Copies a schema out of the document, with all that it refers to. The API validates the request too, so it is safe to
// leave out rare keywords, and to accept any value where a schema is too large.
import { fieldsOf, isObject, pick } from "../../base/objects.ts";
import { compiled } from "../../schema/constraints.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { type ApiDocument, listOf, type Node } from "./document.ts";
import { alternativesOf, isOpen } from "./inheritance.ts";

/** A schema that needs nothing of the document. No chain of `$ref`, `allOf` and `anyOf` in it is a circle. */
export interface CopiedSchema extends JsonSchema {
  $ref?: string;
  $defs?: Record<string, CopiedSchema>;
  allOf?: CopiedSchema[];
  anyOf?: CopiedSchema[];
  pattern?: string;
  properties?: Record<string, CopiedSchema>;
  patternProperties?: Record<string, CopiedSchema>;
  additionalProperties?: CopiedSchema | false;
  prefixItems?: CopiedSchema[];
  items?: CopiedSchema;
}

/** The keywords that are copied as they are, by the type of their value. */
// deno-fmt-ignore
const KEPT: Record<string, string[]> = {
  string: ["title", "description", "format"],
  number: [
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems",
  ],
};

const NOTES = ["title", "description", "default"];

/** Where every schema leads to every other, each operation would otherwise copy the whole document. */
const MAX_DEFINITIONS = 100;

/** A larger recursive schema, such as one for rich text, accepts any value where it would recur. */
const MAX_DEFINITIONS_WITH_RECURSION = 20;

const TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];

/** What refers to definitions: another definition, or a child. */
interface User {
  /** How deep its value is in the arguments, where it was first needed. */
  depth: number;
  /** The definitions that apply to that same value. */
  uses: Set<Definition>;
}

/** An entry of `$defs`. */
interface Definition extends User {
  key: string;
  children: Child[];
}

/** The schema of a field or an item. */
interface Child extends User {
  node: unknown;
  schema: CopiedSchema;
  owner: Definition | undefined;
}

/** Copies a schema. Throws on a `$ref` that leads nowhere. */
export function copySchema(document: ApiDocument, given: unknown): CopiedSchema {
  const { inheritance } = document;
  const $defs: Record<string, CopiedSchema> = {};
  const definitions = new Map<unknown, Definition>();
  /** These are copied level by level, so that only the deepest are left out of a schema that is too large. */
  const children: Child[] = [];

  function refer(target: unknown, user: User): CopiedSchema {
    let definition = definitions.get(target);
    if (!definition) {
      definition = { key: `s${definitions.size}`, depth: user.depth, uses: new Set(), children: [] };
      definitions.set(target, definition);
      $defs[definition.key] = copy(target, definition, definition);
    }
    // A schema that is a part of itself adds nothing the second time.
    if (!$defs[definition.key]) return {};
    user.uses.add(definition);
    return { $ref: `#/$defs/${definition.key}` };
  }

  /** Copies the schema of a whole value, which may be of a subtype. */
  function copyWhole(node: unknown, user: User, owner: Definition | undefined): CopiedSchema {
    const schema = copy(node, user, owner);
    const added = inheritance.addedBySubtypes(node);
    if (!added) return schema;
    const fields = refer(added, user);
    return { ...pick(schema, NOTES), allOf: [schema, fields] };
  }

  function copy(node: unknown, user: User, owner: Definition | undefined): CopiedSchema {
    if (!isObject(node)) return {};
    function child(node: unknown): CopiedSchema {
      const one: Child = { node, schema: {}, owner, depth: user.depth + 1, uses: new Set() };
      children.push(one);
      owner?.children.push(one);
      return one.schema;
    }
    const schema: CopiedSchema = {
      ...ownKeywordsOf(node),
      ...typeof node.$ref === "string" && refer(document.target(node.$ref), user),
      ...itemsOf(node, child),
      ...fieldsIn(document, node, child),
    };
    const parts = listOf(node.allOf).map((part) => copy(inheritance.asPartOf(node, part), user, owner));
    if (parts.length) schema.allOf = parts;
    // The alternatives of a published `oneOf` often overlap, and would then refuse what both allow.
    const alternatives = alternativesOf(node).map((one) => copyWhole(one, user, owner));
    if (alternatives.length) schema.anyOf = alternatives;

    // By JSON Schema the parts would refuse null, but a document that says "nullable" beside them means it.
    const isNullable = node.nullable === true || listOf(schema.type).includes("null");
    return isNullable && (schema.$ref || schema.allOf || schema.anyOf)
      ? { ...pick(schema, NOTES), anyOf: [schema, { type: "null" }] }
      : schema;
  }

  const root = copyWhole(given, { depth: 0, uses: new Set() }, undefined);
  for (const child of children) {
    const { node, schema, owner, depth } = child;
    const isLeftOut = definitions.size >= MAX_DEFINITIONS && depth > 1 && !isPlain(document.resolve(node));
    Object.assign(
      schema,
      isLeftOut ? pick(ownKeywordsOf(fieldsOf(node)), NOTES) : copyWhole(node, child, owner),
    );
  }
  if (definitions.size > MAX_DEFINITIONS_WITH_RECURSION) {
    for (const { schema } of recursiveIn(children)) {
      for (const keyword of Object.keys(schema)) if (!NOTES.includes(keyword)) delete schema[keyword];
    }
  }
  return { ...root, $defs };
}

/** The children that lead back up to the definition that holds them. */
function recursiveIn(children: Child[]): Child[] {
  const reached = new Map<Definition, Set<Definition>>();
  function reachedFrom(start: Definition): Set<Definition> {
    if (!reached.has(start)) {
      reached.set(start, closure([start], (one) => [one, ...one.children].flatMap(({ uses }) => [...uses])));
    }
    return reached.get(start)!;
  }
  return children.filter(({ owner, uses }) =>
    owner &&
    [...closure(uses, (one) => one.uses)].some((one) =>
      one.depth <= owner.depth && reachedFrom(one).has(owner)
    )
  );
}

function closure<T>(start: Iterable<T>, next: (one: T) => Iterable<T>): Set<T> {
  const all = new Set(start);
  for (const one of all) for (const other of next(one)) all.add(other);
  return all;
}

/** Whether a schema is for a value that has no fields or items. */
function isPlain({ type, allOf, anyOf, oneOf }: Node): boolean {
  return !!type && !allOf && !anyOf && !oneOf &&
    ![type].flat().some((one) => one === "object" || one === "array");
}

function ownKeywordsOf(node: Node): CopiedSchema {
  const schema: CopiedSchema = { ...pick(node, ["const", "default"]), ...choicesOf(node) };
  for (const [type, keywords] of Object.entries(KEPT)) {
    // deno-lint-ignore valid-typeof
    for (const keyword of keywords) if (typeof node[keyword] === type) schema[keyword] = node[keyword];
  }
  // Documents also have patterns in the dialects of other languages.
  if (compiled(node.pattern)) schema.pattern = String(node.pattern);
  return schema;
}

/** A node's `type` and `enum`. Few documents list null in the `enum` of a field that is nullable. */
function choicesOf(node: Node): CopiedSchema {
  const declared = [node.type].flat().filter((type) => TYPES.includes(type));
  // Swagger 2.0 has no unions, so Kubernetes calls this one a string.
  if (node.format === "int-or-string" || node["x-kubernetes-int-or-string"] === true) {
    declared.push("integer", "string");
  }
  if (declared.length && node.nullable === true) declared.push("null");
  const types = [...new Set(declared)];
  const isText = types.includes("string") && types.every((type) => type === "string" || type === "null");
  // YAML reads an unquoted 1 or true among the choices of a string as a number or a boolean.
  const values = listOf(node.enum).map((value) => isText && value !== null ? String(value) : value);
  return {
    ...types.length && { type: types.length > 1 ? types : types[0] },
    ...values.length && { enum: [...new Set([...values, ...types.includes("null") ? [null] : []])] },
  } as CopiedSchema;
}

function itemsOf(node: Node, child: (node: unknown) => CopiedSchema): CopiedSchema {
  // Older drafts write a tuple as a list in `items`.
  const [leading, others] = Array.isArray(node.items)
    ? [node.items, node.additionalItems]
    : [listOf(node.prefixItems), node.items];
  if (!leading.length) return isObject(others) ? { items: child(others) } : {};
  const most = typeof node.maxItems === "number" ? node.maxItems : Infinity;
  const prefixItems = leading.map(child);
  return others === false || most <= leading.length
    ? { prefixItems, maxItems: Math.min(most, leading.length) }
    : { prefixItems, items: child(others) };
}

function fieldsIn(document: ApiDocument, node: Node, child: (node: unknown) => CopiedSchema): CopiedSchema {
  const schema: CopiedSchema = {};
  const copyAll = (entries: [string, unknown][]): Record<string, CopiedSchema> =>
    Object.fromEntries(entries.map(([key, field]) => [key, child(field)]));
  if (isObject(node.properties)) {
    const writable = Object.entries(node.properties).filter(([, field]) => !document.resolve(field).readOnly);
    const properties = schema.properties = copyAll(writable);
    schema.required = listOf(node.required).map(String).filter((name) => Object.hasOwn(properties, name));
  }
  if (isObject(node.patternProperties)) {
    schema.patternProperties = copyAll(Object.entries(node.patternProperties));
  }
  // With `false`, the parts of an `allOf` would refuse each other's fields. The kit drops undeclared ones, except
  // where there are patterns.
  if (schema.patternProperties && node.additionalProperties === false) schema.additionalProperties = false;
  else if (isOpen(node)) schema.additionalProperties = child(node.additionalProperties);
  return schema;
}
