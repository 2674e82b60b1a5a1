// Some keys are dropped by the validator, and not by the kit. A union uses the first alternative that accepts a value,
// and drops the keys that only other alternatives declare. An object with a preprocess step or a fallback is given all
// its keys. The only way to find the dropped keys is to compare the arguments with the validator's result.
import { isBlank, toJson } from "../base/json.ts";
import { valueAt } from "../base/objects.ts";
import { type Issue, MAX_ISSUES, mismatch } from "./issues.ts";
import { fits } from "./repair.ts";
import { contains, type Shape, type Variant } from "./shape.ts";
import { misnamed } from "./undeclared.ts";
import { childOf, objectsLike, type Path, variantFor } from "./walk.ts";

/** Whether a shape has a lenient object, or a choice between objects or between arrays, at any depth. */
export function mayDropKeys(root: Shape): boolean {
  return contains(
    root,
    (variant, { variants }) =>
      isLenientObject(variant) ||
      holdsValues(variant) && variants.some((other) => other !== variant && other.type === variant.type),
  );
}

/**
 * The first keys that the validator dropped, and the issues for those that a write must not lose. `marksTransforms`
 * says whether the shape shows every transform.
 */
export function droppedByValidator(
  args: unknown,
  parsed: unknown,
  root: Shape,
  marksTransforms: boolean,
): { dropped: Path[]; unsafe: Issue[] } {
  const dropped: Path[] = [];
  const unsafe: Issue[] = [];

  /** `declared` is the shape that another alternative of a union gives the key. */
  function note(key: string, sent: object, used: Variant[], path: Path, declared?: Shape): void {
    if (dropped.length < MAX_ISSUES) dropped.push([...path, key]);
    const cause = declared && "not accepted with this value or beside the other fields";
    const issue = unsafe.length < MAX_ISSUES && misnamed(key, sent, used, path, cause);
    if (!issue) return;
    const value = valueAt(sent, [key]);
    unsafe.push(declared && !fits(value, declared) ? mismatch(value, declared, [...path, key]) : issue);
  }

  function compare(sent: unknown, given: unknown, shape: Shape, path: Path): void {
    if (sent === given || typeof sent !== "object" || typeof given !== "object" || !sent || !given) return;
    const objects = shape.variants.filter(({ type }) => type !== "null");
    if (objects.length === 1 && isLenientObject(objects[0])) {
      for (const key of unusedKeys(sent, given, objects[0])) note(key, sent, objects, path);
      return;
    }
    const variant = variantFor(sent, shape);
    const candidates = shape.variants.filter(({ type }) => type === variant?.type);
    // A transform may have renamed a key, which is then not lost. A new key in the result is a sign of a transform.
    if (!variant || candidates.some(({ keywords }) => keywords.transformed || keywords.lenient)) return;
    if (!marksTransforms && Object.keys(given).some((key) => isNew(key, sent, given, variant))) return;

    for (const key of Array.isArray(sent) ? sent.keys() : Object.keys(sent)) {
      const [value, child] = [valueAt(sent, [key]), childOf(variant, key)];
      if (!child || value === undefined) continue;
      if (Object.hasOwn(given, key)) {
        compare(value, valueAt(given, [key]), child, [...path, key]);
        continue;
      }
      // The validator does not say which alternative it used, so each one that could have dropped the key counts.
      const others = candidates.filter((candidate) => !childOf(candidate, key));
      if (others.length) note(String(key), sent, objectsLike(given, others), path, child);
    }
  }

  compare(args, parsed, root, []);
  return { dropped, unsafe };
}

/** The undeclared keys of a lenient object, unless its preprocess step may have given one of them another name. */
function unusedKeys(sent: object, given: object, object: Variant): string[] {
  if (Array.isArray(sent) || Object.keys(given).some((key) => isNew(key, sent, given, object))) return [];
  return Object.keys(sent).filter((key) => !object.fields!.has(key) && !Object.hasOwn(given, key));
}

/** Whether the result has a value under this key that neither the caller nor a default gave it. */
function isNew(key: string, sent: object, given: object, { fields }: Variant): boolean {
  const value = valueAt(given, [key]);
  if (isBlank(value) || !isBlank(valueAt(sent, [key]))) return false;
  const usual = fields?.get(key)?.notes.default;
  return usual === undefined || JSON.stringify(toJson(value)) !== JSON.stringify(toJson(usual));
}

function isLenientObject({ type, keywords, rest }: Variant): boolean {
  return type === "object" && !!keywords.lenient && !rest;
}

function holdsValues({ type }: Variant): boolean {
  return type === "object" || type === "array";
}
