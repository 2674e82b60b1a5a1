import { pick } from "../base/objects.ts";
import { DISPLAYED_FORMATS } from "./constraints.ts";
import type { JsonSchema } from "./json-schema.ts";
import { isRequired, type Shape, type Variant } from "./shape.ts";
import { orNull, structure, union } from "./structure.ts";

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

function withFormat({ type, keywords }: Variant, schema: JsonSchema): JsonSchema[] {
  const { format, native, enum: values } = keywords;
  if (values) return [{ ...schema, enum: values }];
  if (native === "date") return [{ ...schema, format }];
  // With a plain string as the other alternative, the format tells a card how to draw the value, and can't fail.
  return type === "string" && DISPLAYED_FORMATS.includes(format) ? [{ ...schema, format }, schema] : [schema];
}

function isAlwaysPresent(object: Variant, key: string): boolean {
  return isRequired(object, key) &&
    object.fields!.get(key)!.variants.every(({ type, keywords }) =>
      type && !keywords.omissible && keywords.native !== "undefined"
    );
}
