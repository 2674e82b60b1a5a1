// Works out a JSON Schema's references, unions and intersections, one level at a time.
import { typeOf } from "../base/json.ts";
import { fieldsOf, isObject, valueAt } from "../base/objects.ts";
import type { JsonSchema } from "./json-schema.ts";

/** The keywords that describe a value, and don't constrain it. */
export const ANNOTATIONS = ["title", "description", "default", "examples", "deprecated"];

/** An unknown value in one side of an intersection. All of it is kept, whatever the other side declares. */
const KEEPS_ALL: JsonSchema = { additionalProperties: true, items: true };

/** Intersections of recursive unions multiply, and working them all out could take hours. */
const MAX_COMBINATIONS = 20_000;

/** Reads the nodes of one JSON Schema document. */
export class Expander {
  readonly #root: JsonSchema;
  readonly #ids = new Map<unknown, number>();
  /** Nodes that were made here, by their parts. Reusing a node stops the recursion when a schema has a cycle. */
  readonly #combined = new Map<string, JsonSchema>();
  readonly #parts = new Map<unknown, unknown[]>();
  /** Without these, a part that is shared would be expanded once for each way to reach it. */
  readonly #expanded = new Map<JsonSchema, JsonSchema[]>();
  /** How often a node has been found inside itself. What is expanded meanwhile depends on where it was reached. */
  #cycles = 0;

  constructor(root: JsonSchema) {
    this.#root = root;
  }

  /** The node that a `$ref` names. */
  resolve(ref: unknown): JsonSchema {
    const [base, ...steps] = String(ref).split("/");
    let node: unknown = base === "#" ? this.#root : undefined;
    for (const step of steps) {
      node = (node as JsonSchema | undefined)?.[step.replaceAll("~1", "/").replaceAll("~0", "~")];
    }
    if (!isObject(node)) throw new TypeError(`its $ref "${ref}" names nothing in the schema itself`);
    return node;
  }

  /** Rewrites a node as alternatives that have one type each, and no `$ref`, `const` or combinator. */
  alternativesOf(node: JsonSchema): JsonSchema[] {
    return this.#expand(node).map((alternative) => this.#withImplied({ ...alternative }));
  }

  #expand(node: JsonSchema, within = new Set<JsonSchema>()): JsonSchema[] {
    if (within.has(node)) {
      this.#cycles++;
      return [];
    }
    if (this.#expanded.has(node)) return this.#expanded.get(node)!;
    const cycles = this.#cycles;
    within.add(node);
    const alternatives = this.#expandOnce(node, (child) => this.#expand(child, within));
    within.delete(node);
    if (cycles === this.#cycles) this.#expanded.set(node, alternatives);
    return alternatives;
  }

  #expandOnce(node: JsonSchema, inner: (child: JsonSchema) => JsonSchema[]): JsonSchema[] {
    const { $ref, anyOf, oneOf, allOf, const: only, ...own } = node;
    if (only !== undefined) own.enum = [only];
    if (own.nullable === true && own.type) own.type = [...new Set([own.type, "null"].flat())];
    const branches = branchesOf(own);
    if (branches.length) own.branches = branches;

    const choices: JsonSchema[][] = ((allOf ?? []) as JsonSchema[]).map(inner);
    if ($ref) choices.push(inner(this.resolve($ref)));
    for (const union of [anyOf, oneOf]) {
      if (union) choices.push([...new Set((union as JsonSchema[]).flatMap(inner))]);
    }
    // A union's annotations describe the whole union, so its alternatives don't inherit them.
    if (anyOf || oneOf) { for (const keyword of ANNOTATIONS) delete own[keyword]; }

    const distinct = [...new Set(choices)];
    // The same objects are passed on, so that a union or an intersection can see that it has a part twice.
    if (distinct.length === 1 && !Object.keys(own).length) return distinct[0];

    const merge = (merged: JsonSchema[], choice: JsonSchema[]): JsonSchema[] => {
      let count = 0;
      return merged.flatMap((a) => {
        const found = choice.flatMap((b) => this.#intersect(b, a));
        if ((count += found.length) > MAX_COMBINATIONS) throw tooManyCombinations();
        return found;
      });
    };
    const alternatives = distinct.reduce(merge, splitByType(this.#withKeys(own))).flatMap(splitByType);
    // OpenAPI documents also write `nullable` beside a reference or a combinator.
    return own.nullable === true && choices.length ? [...alternatives, { type: "null" }] : alternatives;
  }

  /** Adds the fields that are declared outside `properties`: only in `required`, or under a condition. */
  #withImplied(node: JsonSchema): JsonSchema {
    const branches = this.#reachedFrom(node);
    if (node.type === "array" && isObject(node.items)) {
      return { ...node, items: this.#widened(node.items, branches.map(({ items }) => items)) };
    }
    if (node.type !== "object") return node;

    const { properties: own = {}, additionalProperties, unevaluatedProperties } = node;
    // If `additionalProperties` is set, it already decides what happens to every other key.
    const takesMore = additionalProperties === undefined &&
      (Object.keys(own).length > 0 || unevaluatedProperties !== undefined);
    const keys = takesMore ? [node, ...branches].flatMap(keysNamedBy) : Object.keys(own);
    const fields = [...new Set(keys)].map((key) => {
      const declared = branches.map(({ properties }) => valueAt(properties, [key])).filter(isObject);
      if (Object.hasOwn(own, key)) return [key, this.#widened(own[key], declared)];
      return [key, declared.length > 1 ? this.#combine("anyOf", declared) : declared[0] ?? true];
    });
    const opens = branches.some((branch) =>
      branch.additionalProperties || branch.unevaluatedProperties || branch.patternProperties
    );
    return {
      ...node,
      ...fields.length > 0 && { properties: Object.fromEntries(fields) },
      additionalProperties: additionalProperties ?? (opens || unevaluatedProperties),
    };
  }

  /** The alternatives of a node's branches, and of their branches in turn. */
  #reachedFrom(node: JsonSchema, seen = new Set<JsonSchema>()): JsonSchema[] {
    return (node.branches as JsonSchema[] | undefined ?? [])
      .filter((branch) => !seen.has(branch) && seen.add(branch))
      .flatMap((branch) => this.#expand(branch))
      .flatMap((alternative) => [alternative, ...this.#reachedFrom(alternative, seen)]);
  }

  /** A field or item, with the keys that branches declare inside it. */
  #widened(node: JsonSchema, declared: unknown[]): JsonSchema {
    const branches = declared.filter(isObject).filter((branch) =>
      this.#expand(branch).some((one) => one.items || one.branches || keysNamedBy(one).length)
    );
    return branches.length ? this.#both(node, this.#combine("branches", branches)) : node;
  }

  /** A record whose keys come from a list is an object with those fields. */
  #withKeys(node: JsonSchema): JsonSchema {
    const { propertyNames, additionalProperties: value, ...object } = node;
    if (!isObject(propertyNames) || node.properties || value === false) return node;
    const names = this.#expand(propertyNames);
    if (names.some(({ enum: values, lenient }) => !values || lenient)) return node;
    const field = isObject(value) ? value : {};
    const properties = Object.fromEntries(
      names.flatMap((name) => name.enum!).map((key) => [String(key), field]),
    );
    return { ...object, properties, additionalProperties: false };
  }

  /** The intersection of two alternatives, as a list of one. The list is empty if no value matches both. */
  #intersect(a: JsonSchema, b: JsonSchema): JsonSchema[] {
    const both = { ...a, ...b };
    if (a.type && b.type && a.type !== b.type) {
      if (![a.type, b.type].every((type) => type === "number" || type === "integer")) return [];
      both.type = "integer";
    }
    if (a.enum && b.enum) both.enum = a.enum.filter((value) => b.enum!.includes(value));
    if (both.enum?.length === 0) return [];
    if (a.required && b.required) both.required = [...new Set([...b.required, ...a.required])];
    if (a.branches && b.branches) both.branches = [...new Set([a.branches, b.branches].flat())];
    if (a.items && b.items && !Array.isArray(both.items)) both.items = this.#both(a.items, b.items);
    if (!describesKeys(a) || !describesKeys(b)) return [both];

    const fieldOf = (side: JsonSchema, key: string): unknown =>
      side.properties && Object.hasOwn(side.properties, key)
        ? side.properties[key]
        : side.additionalProperties;
    const keys = Object.keys({ ...b.properties, ...a.properties });
    if (keys.length) {
      both.properties = Object.fromEntries(
        keys.map((key) => [key, this.#both(fieldOf(a, key), fieldOf(b, key))]),
      );
    }
    // Validators merge what each side gives, so a key that either side keeps is kept.
    const [restA, restB] = [a.additionalProperties, b.additionalProperties];
    both.additionalProperties = restA || restB ? this.#both(restA, restB) : restB ?? restA;
    return [both];
  }

  /** The node for a value that has to match two. Either may be absent. */
  #both(a: unknown, b: unknown): JsonSchema {
    if (!a || !b || a === b) return (a || b) as JsonSchema;
    const all = [a, b].flatMap((node) => this.#parts.get(node) ?? [isUnknown(node) ? KEEPS_ALL : node]);
    return this.#combine("allOf", all);
  }

  /** The node that lists these parts under a keyword. The same parts always give the same node. */
  #combine(keyword: "allOf" | "anyOf" | "branches", all: unknown[]): JsonSchema {
    const parts = [...new Set(all)];
    for (const part of parts) if (!this.#ids.has(part)) this.#ids.set(part, this.#ids.size);
    const name = keyword + parts.map((part) => this.#ids.get(part)).sort().join();
    if (!this.#combined.has(name)) {
      if (this.#combined.size >= MAX_COMBINATIONS) throw tooManyCombinations();
      const node = { [keyword]: parts };
      this.#combined.set(name, node);
      if (keyword === "allOf") this.#parts.set(node, parts);
    }
    return this.#combined.get(name)!;
  }
}

function tooManyCombinations(): TypeError {
  return new TypeError(
    `its unions and intersections have more than ${MAX_COMBINATIONS} combinations; use fewer intersections of unions`,
  );
}

/** The schemas that apply to a value only under a condition. A key that a condition tests is named too. */
function branchesOf(node: JsonSchema): JsonSchema[] {
  const dependents = [node.dependentSchemas, node.dependentRequired, node.dependencies]
    .flatMap((byKey) => Object.entries(fieldsOf(byKey)));
  const tested = [
    ...keysNamedBy(fieldsOf(node.if)),
    ...dependents.flatMap(([key, needs]) => Array.isArray(needs) ? [key, ...needs] : [key]),
  ];
  const schemas = [node.then, node.else, ...dependents.map(([, schema]) => schema)].filter(isObject);
  return [
    ...node.branches as JsonSchema[] | undefined ?? [],
    ...schemas,
    ...tested.length ? [{ required: tested }] : [],
  ];
}

function keysNamedBy({ properties = {}, required }: JsonSchema): string[] {
  return [...Object.keys(properties), ...Array.isArray(required) ? required : []];
}

function describesKeys({ properties, additionalProperties }: JsonSchema): boolean {
  return !!properties || additionalProperties !== undefined;
}

function isUnknown(node: unknown): boolean {
  return !isObject(node) || Object.keys(node).every((keyword) => ANNOTATIONS.includes(keyword));
}

function splitByType(node: JsonSchema): JsonSchema[] {
  if (typeof node.type === "string") return [node];
  const values = node.enum;
  if (!values) {
    return (node.type ?? (node.properties && ["object"]))?.map((type) => ({ ...node, type })) ?? [node];
  }
  return [...new Set(values.map(typeOf))]
    .map((type) => ({ ...node, type, enum: values.filter((value) => typeOf(value) === type) }));
}
