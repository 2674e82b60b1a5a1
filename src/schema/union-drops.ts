// A union uses the first alternative that accepts a value, and drops the keys that only other alternatives declare.
// The only way to find those keys is to compare the arguments with the validator's result.
import { valueAt } from "../base/objects.ts";
import { MAX_ISSUES } from "./issues.ts";
import { contains, type Shape, type Variant } from "./shape.ts";
import { childOf, type Path, variantFor } from "./walk.ts";

/** Whether a shape has a choice between objects, or between arrays, at any depth. */
export function hasAmbiguousUnion(root: Shape): boolean {
  return contains(
    root,
    (variant, { variants }) =>
      holdsValues(variant) && variants.some((other) => other !== variant && other.type === variant.type),
  );
}

/** The first keys that unions dropped. `marksTransforms` says whether the shape shows every transform. */
export function droppedByUnions(
  args: unknown,
  parsed: unknown,
  root: Shape,
  marksTransforms: boolean,
): Path[] {
  const dropped: Path[] = [];

  function compare(sent: unknown, given: unknown, shape: Shape, path: Path): void {
    if (sent === given || typeof sent !== "object" || typeof given !== "object" || !sent || !given) return;
    const variant = variantFor(sent, shape);
    const candidates = shape.variants.filter(({ type }) => type === variant?.type);
    // A transform may have renamed a key, which is then not lost. A new key in the result is a sign of a transform.
    if (!variant || candidates.some(({ keywords }) => keywords.transformed || keywords.lenient)) return;
    if (!marksTransforms && Object.keys(given).some((key) => !Object.hasOwn(sent, key))) return;

    for (const key of Array.isArray(sent) ? sent.keys() : Object.keys(sent)) {
      if (dropped.length >= MAX_ISSUES) return;
      const [value, child] = [valueAt(sent, [key]), childOf(variant, key)];
      if (!child || value === undefined) continue;
      if (Object.hasOwn(given, key)) compare(value, valueAt(given, [key]), child, [...path, key]);
      else if (candidates.some((candidate) => !childOf(candidate, key))) dropped.push([...path, key]);
    }
  }

  compare(args, parsed, root, []);
  return dropped;
}

function holdsValues({ type }: Variant): boolean {
  return type === "object" || type === "array";
}
