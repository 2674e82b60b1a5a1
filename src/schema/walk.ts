import { typeOf } from "../base/json.ts";
import { ANY, isRequired, mergeObjects, type Shape, unite, type Variant } from "./shape.ts";

/** How deep arguments may nest. */
export const MAX_DEPTH = 64;

/** What a visitor throws to end a walk that has gone too deep. */
export const TOO_DEEP: RangeError = /* @__PURE__ */ new RangeError(
  `arguments may nest ${MAX_DEPTH} levels deep at most`,
);

/** Where a value stands in the arguments. */
export type Path = (string | number)[];

/** What a visitor returns to leave a field out. */
export const OMIT: unique symbol = Symbol("omit");

/** The hooks of a walk. `path` is reused: copy it to keep it. */
export interface Visitor {
  /** Returns the value or its replacement. The walk continues inside what is returned. */
  value?(value: unknown, shape: Shape, path: Path, optional: boolean): unknown;
  /** Called for a key that its object does not declare. The walk drops it, unless this returns true. */
  undeclared?(
    key: string,
    object: Record<string, unknown>,
    variant: Variant | undefined,
    path: Path,
  ): boolean;
  /** Called for an array or object that is nested past the limit. The walk does not go into it. */
  tooDeep?(): void;
}

/** Walks a value beside its shape, and drops undeclared keys. It copies only what it changes. */
export function walk(
  value: unknown,
  shape: Shape,
  visitor: Visitor,
  path: Path = [],
  optional = false,
): unknown {
  if (visitor.value) value = visitor.value(value, shape, path, optional);
  if (!isContainer(value)) return value;
  if (path.length >= MAX_DEPTH && visitor.tooDeep) {
    visitor.tooDeep();
    return value;
  }

  const variant = variantFor(value, shape);
  const object = value as Record<string, unknown>;
  let copy = object;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(object)) {
    const child = childOf(variant, key);
    let next: unknown = OMIT;
    if (child) {
      path.push(key);
      next = walk(
        object[key],
        child,
        visitor,
        path,
        !!variant?.fields?.has(key as string) && !isRequired(variant, key as string),
      );
      path.pop();
    } else if (visitor.undeclared?.(key as string, object, variant, path)) {
      continue;
    }
    if (Object.is(next, object[key])) continue;
    if (copy === object) copy = (Array.isArray(value) ? [...value] : { ...object }) as typeof object;
    if (next === OMIT) delete copy[key];
    else copy[key] = next;
  }
  return copy;
}

/** The shape of an item or field, or undefined for a key that is to be dropped. */
export function childOf(variant: Variant | undefined, key: string | number): Shape | undefined {
  if (key === "__proto__") return undefined;
  if (!variant) return ANY;
  if (typeof key === "number") return variant.tuple?.[key] ?? variant.rest ?? ANY;
  return variant.fields?.get(key) ?? variant.rest ?? (variant.keywords.lenient ? ANY : undefined);
}

function isContainer(value: unknown): value is object {
  return Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]";
}

/** The variant that describes an array or object. If several variants could, they are merged into one. */
export function variantFor(value: unknown, { variants }: Shape): Variant | undefined {
  const type = typeOf(value);
  if (variants.length === 1) return variants[0].type === type ? variants[0] : undefined;
  if (variants.some((variant) => !variant.type || variant.keywords.lenient)) return undefined;

  const candidates = variants.filter((variant) => variant.type === type);
  if (candidates.length < 2) return candidates[0];
  if (type === "array") {
    return {
      type,
      keywords: {},
      rest: unite(candidates.flatMap(({ tuple = [], rest }) => [...tuple, rest])),
    };
  }
  return mergeObjects(objectsLike(value as object, candidates));
}

/** The objects of a union that a value may be, going by their tags and required fields. */
export function objectsLike(value: object, candidates: Variant[]): Variant[] {
  for (const test of [hasItsTags, hasItsFields]) {
    const passing = candidates.filter((candidate) => test(value as Record<string, unknown>, candidate));
    if (passing.length) candidates = passing;
  }
  return candidates;
}

/** Whether the object has the variant's tags, in any letter case. A tag is a field with only one allowed value. */
function hasItsTags(object: Record<string, unknown>, { fields }: Variant): boolean {
  return [...fields!].every(([key, { variants }]) => {
    const { enum: values, lenient } = variants.length === 1
      ? variants[0].keywords
      : {} as Variant["keywords"];
    if (values?.length !== 1 || lenient || object[key] == null) return true;
    return typeof object[key] !== "object" &&
      String(object[key]).toLowerCase() === String(values[0]).toLowerCase();
  });
}

function hasItsFields(object: Record<string, unknown>, { keywords, fields }: Variant): boolean {
  return (keywords.required ?? []).every((key) =>
    key in object || fields!.get(key)?.variants.some(({ type, keywords }) => !type || keywords.lenient)
  );
}
