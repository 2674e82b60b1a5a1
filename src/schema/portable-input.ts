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
  let count = 0;

  function write(shape: Shape): JsonSchema {
    if (++count * LEAST_BYTES > budget) return {};
    const recursed = path.includes(shape) && path.length + 1 - new Set(path).size >= UNROLL;
    const cut = recursed || written.has(shape) && path.length > maxDepth;
    written.add(shape);
    path.push(shape);
    const alternatives = shape.variants
      .filter((variant) => variant.keywords.native !== "undefined")
      .map((variant) => ({
        ...constraintsOf(variant),
        ...structure(variant, cut ? undefined : write, isRequired),
      }));
    path.pop();
    const schema = union(alternatives);
    // A single alternative's description is the shape's description plus any constraints, so keep the longer text.
    const { description, ...notes } = shape.notes;
    const isKept = !description || schema.description?.startsWith(description);
    return { ...schema, ...notes, ...!isKept && { description } };
  }

  const object = mergeObjects(root.variants.filter((variant) => variant.type === "object"));
  const schema = { properties: {}, ...structure(object, write, isRequired) };
  const fits = count * LEAST_BYTES <= budget &&
    new TextEncoder().encode(JSON.stringify(schema)).length <= budget;
  return fits ? schema : undefined;
}
