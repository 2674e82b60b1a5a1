import { isObject, pick } from "../base/objects.ts";
import { ANNOTATIONS, Expander } from "./expand.ts";
import type { JsonSchema } from "./json-schema.ts";

/**
 * A JSON Schema with its references, unions and intersections worked out: a list of alternatives.
 * A recursive schema is a cycle of shapes.
 */
export interface Shape {
  /** The annotations, such as `title` and `default`. */
  notes: JsonSchema;
  variants: Variant[];
}

/** One alternative, of one JSON type. With no `type` it accepts any value. */
export interface Variant {
  type?: string;
  keywords: JsonSchema & {
    /** The type that the validator requires, where JSON represents it as another type. */
    native?: "date" | "bigint" | "undefined" | "file";
    /** The type that the validator converts to, reading a blank as zero and "false" as true. */
    coerces?: string;
    /** The validator tries this alternative before the others, wherever it is listed. */
    triedFirst?: boolean;
    /** The value is trimmed or otherwise changed before its constraints are checked. */
    rewritten?: boolean;
    /** The object or array goes through a transform, which may move what it holds. */
    transformed?: boolean;
    /** The validator accepts much more than the format names. */
    formatIsHint?: boolean;
    /** The pattern has flags, which JSON Schema can't state. */
    patternHasFlags?: boolean;
    /** The validator accepts more than the JSON Schema says, because of a fallback or a preprocess step. */
    lenient?: boolean;
    /** The value may be undefined, even where its key is required. */
    omissible?: boolean;
  };
  fields?: Map<string, Shape>;
  /** Whether the schema says that it refuses undeclared keys. For a union, `some` of its objects may. */
  strict?: "all" | "some";
  /** An array's leading items. */
  tuple?: Shape[];
  /** An array's other items, or the values of an object's undeclared keys. Absent if it has none. */
  rest?: Shape;
}

/** The shape of a value that nothing is known of. */
export const ANY: Shape = { notes: {}, variants: [{ keywords: {} }] };

/**
 * Works out the shape of a JSON Schema. An object that lists fields has only those, unless it says otherwise.
 * An object that lists no fields may hold anything, unless its validator `strips` what is undeclared.
 */
export function shapeOf(root: JsonSchema, strips = false): Shape {
  const expander = new Expander(root);
  const shapes = new Map<JsonSchema, Shape>();

  /** The node that a bare `$ref` stands for. */
  function targetOf(node: JsonSchema): JsonSchema {
    for (const seen = new Set(); node.$ref && Object.keys(node).length === 1;) {
      if (seen.has(node)) throw new TypeError(`its $ref "${node.$ref}" leads only back to itself`);
      seen.add(node);
      node = expander.resolve(node.$ref);
    }
    return node;
  }

  function shapeAt(given: unknown): Shape {
    if (!isObject(given)) return ANY;
    const node = targetOf(given);
    let shape = shapes.get(node);
    if (!shape) {
      const alternatives = expander.alternativesOf(node);
      const inherited = alternatives.length === 1 ? alternatives[0] : {};
      shapes.set(node, shape = { notes: pick({ ...inherited, ...node }, ANNOTATIONS), variants: [] });
      shape.variants = alternatives.map(variantOf);
    }
    return shape;
  }

  function variantOf(keywords: JsonSchema): Variant {
    const type = keywords.type as string | undefined; // the expander has split any list of types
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
    const fields = new Map(
      Object.entries(keywords.properties ?? {}).map(([key, field]) => [key, shapeAt(field)]),
    );
    const listsFields = fields.size > 0 || strips && !!keywords.properties;
    const { additionalProperties: others = listsFields ? undefined : true, patternProperties } = keywords;
    const rest = patternProperties ? ANY : others ? shapeAt(others) : undefined;
    return { type, keywords, fields, rest, strict: !rest && others === false ? "all" : undefined };
  }

  return shapeAt(root);
}

/** One object that has the fields of several, and requires what they all require. */
export function mergeObjects(objects: Variant[]): Variant {
  if (objects.length === 1) return objects[0];
  const keys = new Set(objects.flatMap((object) => [...object.fields!.keys()]));
  const fields = new Map(
    // An object that does not declare a key may still keep it, among its other values.
    [...keys].map((key) => [key, unite(objects.map((object) => object.fields!.get(key) ?? object.rest))!]),
  );
  const required = [...fields.keys()].filter((key) => objects.every((object) => isRequired(object, key)));
  const rest = unite(objects.map((object) => object.rest));
  const refusing = objects.filter(({ strict }) => strict === "all").length;
  const strict = refusing === objects.length ? "all" : refusing ? "some" : undefined;
  return { type: "object", keywords: { type: "object", required }, fields, rest, strict };
}

/** The union of several shapes, or undefined if none is given. */
export function unite(shapes: (Shape | undefined)[]): Shape | undefined {
  const given = [...new Set(shapes)].filter((shape) => shape !== undefined);
  if (given.length < 2) return given[0];
  return {
    notes: pick(given[0].notes, ["title", "description"]),
    // Without the set, a recursive union would double its alternatives at each level of a value.
    variants: [...new Set(given.flatMap(({ variants }) => variants))],
  };
}

const tupleItems = new WeakMap<Variant, Shape | undefined>();

/** The shape of any item of an array. It is the same object each time, so that a cycle can be seen. */
export function itemsOf(array: Variant): Shape | undefined {
  if (!array.tuple) return array.rest;
  if (!tupleItems.has(array)) tupleItems.set(array, unite([...array.tuple, array.rest]));
  return tupleItems.get(array);
}

/** Whether an object must have this key. */
export function isRequired(object: Variant, key: string): boolean {
  return object.keywords.required?.includes(key) ?? false;
}

/** Whether any variant in a shape, at any depth, passes the test. */
export function contains(
  shape: Shape,
  test: (variant: Variant, owner: Shape) => unknown,
  seen = new Set<Shape>(),
): boolean {
  if (seen.has(shape)) return false;
  seen.add(shape);
  return shape.variants.some((variant) =>
    test(variant, shape) ||
    [...variant.fields?.values() ?? [], ...variant.tuple ?? [], variant.rest ?? ANY]
      .some((child) => contains(child, test, seen))
  );
}

/** Whether a shape has a file, at any depth. */
export function holdsFiles(shape: Shape): boolean {
  return contains(shape, ({ keywords }) => keywords.native === "file");
}
