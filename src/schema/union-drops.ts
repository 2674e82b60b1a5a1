// A union takes the first alternative that accepts, which drops the keys that only the others declare. Which one
// that was is known only afterwards, from what the validator gave.
import { valueAt } from "../base/objects.ts";
import { MAX_ISSUES } from "./issues.ts";
import { contains, type Shape, type Variant } from "./shape.ts";
import { childOf, type Path, variantFor } from "./walk.ts";

/** Whether a shape has a choice between objects, or between arrays, at any depth. */
export function hasRivals(root: Shape): boolean {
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
    const rivals = shape.variants.filter(({ type }) => type === variant?.type);
    // Code of the author's may have moved a key, which is then not lost. A new key is a sign of such code.
    if (!variant || rivals.some(({ keywords }) => keywords.transformed || keywords.lenient)) return;
    if (!marksTransforms && Object.keys(given).some((key) => !Object.hasOwn(sent, key))) return;

    for (const key of Array.isArray(sent) ? sent.keys() : Object.keys(sent)) {
      if (dropped.length >= MAX_ISSUES) return;
      const [value, child] = [valueAt(sent, [key]), childOf(variant, key)];
      if (!child || value === undefined) continue;
      if (Object.hasOwn(given, key)) compare(value, valueAt(given, [key]), child, [...path, key]);
      else if (rivals.some((rival) => !childOf(rival, key))) dropped.push([...path, key]);
    }
  }

  compare(args, parsed, root, []);
  return dropped;
}

function holdsValues({ type }: Variant): boolean {
  return type === "object" || type === "array";
}
