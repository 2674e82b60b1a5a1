import { isObject, type JsonSchema, pick } from "./json.ts";

/**
 * A JSON Schema with its references, unions and intersections worked out: a list of alternatives.
 * A recursive schema is a cycle of shapes.
 */
export interface Shape {
  notes: JsonSchema;
  variants: Variant[];
}

/** One alternative, of one JSON type. With no `type` it takes any value. */
export interface Variant {
  type?: string;
  keywords: JsonSchema & {
    /** The type that the validator wants, which JSON has to spell another way. */
    native?: "date" | "bigint" | "undefined";
    /** The validator would read a blank as zero, and "false" as true. */
    coerces?: boolean;
    /** The validator takes more than the JSON Schema says, through code of the author's. */
    lenient?: boolean;
    /** The value may be undefined, even where its key is required. */
    omissible?: boolean;
  };
  fields?: Map<string, Shape>;
  /** An array's leading items. */
  tuple?: Shape[];
  /** An array's other items, or the values of an object's undeclared keys. Absent if it has none. */
  rest?: Shape;
}

/** The shape of a value that nothing is known of. */
export const ANY: Shape = { notes: {}, variants: [{ keywords: {} }] };

const NOTES = ["title", "description", "default", "examples", "deprecated"];

/** The JSON type of a value. */
export function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** Works out the shape of a JSON Schema. */
export function shapeOf(root: JsonSchema): Shape {
  const shapes = new Map<JsonSchema, Shape>();

  function shapeAt(node: unknown): Shape {
    if (!isObject(node)) return ANY;
    if (node.$ref && Object.keys(node).length === 1) return shapeAt(resolve(root, node.$ref));
    let shape = shapes.get(node);
    if (!shape) {
      const alternatives = expand(root, node, []);
      const inherited = alternatives.length === 1 ? alternatives[0] : {};
      shapes.set(node, shape = { notes: pick({ ...inherited, ...node }, NOTES), variants: [] });
      shape.variants = alternatives.map(variantOf);
    }
    return shape;
  }

  function variantOf(keywords: JsonSchema): Variant {
    const type = keywords.type as string | undefined; // `expand` has split any list of types
    if (type === "array") {
      const [leading, others] = Array.isArray(keywords.items)
        ? [keywords.items, keywords.additionalItems]
        : [keywords.prefixItems as unknown[] | undefined, keywords.items];
      return {
        type,
        keywords,
        tuple: leading?.map(shapeAt),
        rest: leading && !others ? undefined : shapeAt(others),
      };
    }
    if (type !== "object") return { type, keywords };
    const { properties, additionalProperties = !properties, patternProperties } = keywords;
    return {
      type,
      keywords,
      fields: new Map(Object.entries(properties ?? {}).map(([key, field]) => [key, shapeAt(field)])),
      rest: patternProperties ? ANY : additionalProperties ? shapeAt(additionalProperties) : undefined,
    };
  }

  return shapeAt(root);
}

function resolve(root: JsonSchema, ref: unknown): JsonSchema {
  const [base, ...steps] = String(ref).split("/");
  let node: unknown = base === "#" ? root : undefined;
  for (const step of steps) {
    node = (node as JsonSchema | undefined)?.[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  }
  if (!isObject(node)) throw new TypeError(`its $ref "${ref}" names nothing in the schema itself`);
  return node;
}

/** Rewrites a node as alternatives that have one type each, and no `$ref`, `const` or combinator. */
function expand(root: JsonSchema, node: JsonSchema, within: JsonSchema[]): JsonSchema[] {
  if (within.includes(node)) return [];
  const { $ref, anyOf, oneOf, allOf, const: only, ...own } = node;
  if (only !== undefined) own.enum = [only];
  const inner = (child: JsonSchema): JsonSchema[] => expand(root, child, [...within, node]);

  const choices = ((allOf ?? []) as JsonSchema[]).map(inner);
  if ($ref) choices.push(inner(resolve(root, $ref)));
  for (const union of [anyOf, oneOf]) if (union) choices.push((union as JsonSchema[]).flatMap(inner));
  // A union's notes are about the whole, so each alternative keeps its own.
  if (anyOf || oneOf) { for (const note of NOTES) delete own[note]; }

  return choices
    .reduce((merged, choice) => merged.flatMap((a) => choice.map((b) => intersect(b, a))), [
      own as JsonSchema,
    ])
    .flatMap(splitByType);
}

function intersect(a: JsonSchema, b: JsonSchema): JsonSchema {
  const both = { ...a, ...b };
  if (a.properties && b.properties) both.properties = { ...a.properties, ...b.properties };
  if (a.required && b.required) both.required = [...new Set([...a.required, ...b.required])];
  if (a.additionalProperties) both.additionalProperties = a.additionalProperties;
  return both;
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

/** One object that has the fields of several, and requires what they all require. */
export function mergeObjects(objects: Variant[]): Variant {
  if (objects.length === 1) return objects[0];
  const fields = new Map<string, Shape>();
  for (const [key, shape] of objects.flatMap((object) => [...object.fields ?? []])) {
    fields.set(key, unite([fields.get(key), shape])!);
  }
  const required = [...fields.keys()].filter((key) => objects.every((object) => isRequired(object, key)));
  const rest = unite(objects.map((object) => object.rest));
  return { type: "object", keywords: { type: "object", required }, fields, rest };
}

/** A shape that takes what any of the given ones takes. */
export function unite(shapes: (Shape | undefined)[]): Shape | undefined {
  const given = [...new Set(shapes)].filter((shape) => shape !== undefined);
  if (given.length < 2) return given[0];
  return {
    notes: pick(given[0].notes, ["title", "description"]),
    variants: given.flatMap((s) => s.variants),
  };
}

/** Whether an object must have this key. */
export function isRequired(object: Variant, key: string): boolean {
  return object.keywords.required?.includes(key) ?? false;
}

/** Whether any variant in a shape, at any depth, passes the test. */
export function contains(
  shape: Shape,
  test: (variant: Variant) => unknown,
  seen = new Set<Shape>(),
): boolean {
  if (seen.has(shape)) return false;
  seen.add(shape);
  return shape.variants.some((variant) =>
    test(variant) ||
    [...variant.fields?.values() ?? [], ...variant.tuple ?? [], variant.rest ?? ANY]
      .some((child) => contains(child, test, seen))
  );
}
