import { constraintsOf } from "./constraints.ts";
import type { JsonSchema } from "./json-schema.ts";
import { isRequired, mergeObjects, type Shape } from "./shape.ts";
import { structure, union } from "./structure.ts";

/** How many times a recursive input is unrolled before it is cut off. */
const UNROLL = 3;

/** How many bytes inlining may fill. The kit's own arguments have the rest of 64 KB. */
const BUDGET = 63_000;

/** The fewest bytes that one schema takes: `{}`. */
const LEAST_BYTES = 2;

/** The fewest bytes that a field adds besides its name and its schema's braces: `"":` and a comma or a brace. */
const FIELD_BYTES = 4;

/** The input schema that every chat app accepts: one object, with no references and no exotic keywords. */
export function portableInput(root: Shape): JsonSchema {
  const whole = inline(root, Infinity, BUDGET);
  if (whole) return whole;
  // With each shape written only once, the result is no larger than the author's schema, so it needs no budget.
  let best = inline(root, 0, Infinity)!;
  for (let depth = 1, deeper; (deeper = inline(root, depth, BUDGET)); depth++) best = deeper;
  return best;
}

/** Writes a shape again wherever it is used, down to `maxDepth`. Returns undefined if that exceeds the budget. */
function inline(root: Shape, maxDepth: number, budget: number): JsonSchema | undefined {
  const path: Shape[] = [root];
  const written = new Set(path);
  /** An estimate from below, so that a result that is far too large is given up early. */
  let bytes = 0;
  let isInUnion = false;

  function write(shape: Shape): JsonSchema {
    if ((bytes += LEAST_BYTES) > budget) return {};
    const recursed = path.includes(shape) && path.length + 1 - new Set(path).size >= UNROLL;
    const cut = recursed || written.has(shape) && path.length > maxDepth;
    written.add(shape);
    // Alternatives that come out the same are written once, so what is inside a union may take no bytes.
    const wasInUnion = isInUnion;
    isInUnion ||= shape.variants.filter(({ type }) => type !== "null").length !== 1;
    if (!isInUnion) bytes += ownBytes(shape, cut);
    path.push(shape);
    const alternatives = shape.variants
      .filter((variant) => variant.keywords.native !== "undefined")
      .map((variant) => ({
        ...constraintsOf(variant),
        ...structure(variant, cut ? undefined : write, isRequired),
      }));
    path.pop();
    isInUnion = wasInUnion;
    const schema = union(alternatives);
    // A single alternative's description is the shape's description plus any constraints, so keep the longer text.
    const { description, ...notes } = shape.notes;
    const isKept = !description || schema.description?.startsWith(description);
    return { ...schema, ...notes, ...!isKept && { description } };
  }

  const object = mergeObjects(root.variants.filter((variant) => variant.type === "object"));
  const schema = { properties: {}, ...structure(object, write, isRequired) };
  const fits = bytes <= budget &&
    new TextEncoder().encode(JSON.stringify(schema)).length <= budget;
  return fits ? schema : undefined;
}

/** The fewest bytes that a shape takes without its children's schemas. */
function ownBytes({ notes, variants }: Shape, cut: boolean): number {
  const { type, fields, keywords } = variants.find(({ type }) => type !== "null")!;
  if (!type || keywords.native) return 0;
  let bytes = `"type":"${type}"`.length + (notes.description?.length ?? 0);
  if (!cut) { for (const key of fields?.keys() ?? []) bytes += key.length + FIELD_BYTES; }
  return bytes;
}
