import { type JsonSchema, pick } from "./json.ts";
import { isRequired, mergeObjects, type Shape, unite, type Variant } from "./shape.ts";

/** How many times a recursive input is unrolled before it is cut off. */
const UNROLL = 3;

// deno-fmt-ignore
const INPUT_KEYWORDS = [
  "title", "description", "enum", "format", "pattern", "minLength", "maxLength", "minimum", "maximum",
  "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems",
];
const DISPLAYED_FORMATS: unknown[] = ["date", "date-time", "uri", "email"];

type Write = (shape: Shape) => JsonSchema;

/** The input schema that every host takes: one object, with no references and no exotic keywords. */
export function portableInput(root: Shape): JsonSchema {
  const path: Shape[] = [root];

  function write(shape: Shape): JsonSchema {
    path.push(shape);
    const cut = path.length - new Set(path).size >= UNROLL && path.indexOf(shape) < path.length - 1;
    const alternatives = shape.variants
      .filter((variant) => variant.keywords.native !== "undefined")
      .map((variant) => ({
        ...constraints(variant),
        ...structure(variant, cut ? undefined : write, isRequired),
      }));
    path.pop();
    return { ...union(alternatives), ...shape.notes };
  }

  const object = mergeObjects(root.variants.filter((variant) => variant.type === "object"));
  return { properties: {}, ...structure(object, write, isRequired) };
}

function constraints({ keywords }: Variant): JsonSchema {
  const kept: JsonSchema = pick(keywords, INPUT_KEYWORDS);
  // Hosts' regular expressions have no lookarounds or backreferences, and a format says more in less.
  if (DISPLAYED_FORMATS.includes(kept.format) || /\(\?<?[=!]|\\[1-9]/.test(String(kept.pattern))) {
    delete kept.pattern;
  }
  if (kept.minimum === Number.MIN_SAFE_INTEGER) delete kept.minimum;
  if (kept.maximum === Number.MAX_SAFE_INTEGER) delete kept.maximum;
  return kept;
}

/**
 * The schema of a view as JSON, and the `$defs` that it needs at the root of the document.
 *
 * It gives structure and no constraints. Clients check results against it with a validator of their own,
 * and one that counts characters or reads a URL differently would throw a good result away.
 */
export function portableOutput(root: Shape): { schema: JsonSchema; defs?: Record<string, JsonSchema> } {
  const path = new Set<Shape>();
  const names = new Map<Shape, string>();
  const defs: Record<string, JsonSchema> = {};

  function write(shape: Shape): JsonSchema {
    if (path.has(shape) && !names.has(shape)) names.set(shape, `node${names.size + 1}`);
    if (!names.has(shape)) {
      path.add(shape);
      const alternatives = shape.variants
        .flatMap((variant) => withFormat(variant, structure(variant, write, isAlwaysPresent)));
      const schema = { ...union(alternatives), ...pick(shape.notes, ["title", "description"]) };
      path.delete(shape);
      if (!names.has(shape)) return schema;
      defs[names.get(shape)!] = schema;
    }
    return { $ref: `#/$defs/${names.get(shape)}` };
  }

  const schema = orNull(root, write(root));
  return names.size ? { schema, defs } : { schema };
}

/** Where there is no key to leave out, as for an array's item, undefined is null in JSON. */
function orNull({ variants }: Shape, schema: JsonSchema): JsonSchema {
  if (!variants.some(({ keywords }) => keywords.omissible)) return schema;
  return union([...schema.anyOf ?? [schema], { type: "null" }]);
}

function withFormat({ keywords }: Variant, schema: JsonSchema): JsonSchema[] {
  const { format, native, enum: values } = keywords;
  if (values) return [{ ...schema, enum: values }];
  if (native === "date") return [{ ...schema, format }];
  // As one alternative of two, a format is a hint for whoever draws the value, and never a test.
  return DISPLAYED_FORMATS.includes(format) ? [{ ...schema, format }, schema] : [schema];
}

function isAlwaysPresent(object: Variant, key: string): boolean {
  return isRequired(object, key) &&
    object.fields!.get(key)!.variants.every(({ type, keywords }) =>
      type && !keywords.omissible && keywords.native !== "undefined"
    );
}

/** A variant's type and children. With no `write`, the children are left out. */
function structure(variant: Variant, write: Write | undefined, requires: typeof isRequired): JsonSchema {
  const { type, fields, tuple, rest } = variant;
  if (type === "array") {
    const items = unite([...tuple ?? [], rest]);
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

/** The shortest schema that takes what any of the alternatives takes. */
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
