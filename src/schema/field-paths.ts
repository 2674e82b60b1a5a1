// A field path names a field inside objects and lists: `lines.price` is the price of every line.
import { isObject } from "../base/objects.ts";
import type { Shape } from "./shape.ts";

/** Whether a schema declares the field that a path names. An open object may hold any field. */
export function declaresPath(shape: Shape, path: readonly string[], lists = new Set<Shape>()): boolean {
  if (!path.length) return true;
  if (lists.has(shape)) return false;
  return shape.variants.some(({ type, fields, tuple = [], rest }) => {
    if (type === "array") {
      return [...tuple, rest].some((item) => item && declaresPath(item, path, lists.add(shape)));
    }
    const field = fields?.get(path[0]) ?? rest;
    return field ? declaresPath(field, path.slice(1)) : !type;
  });
}

/** A copy of a JSON value without the field that a path names. */
export function withoutPath(value: unknown, path: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutPath(item, path));
  const [key, ...inner] = path;
  if (!isObject(value) || !Object.hasOwn(value, key)) return value;
  const { [key]: field, ...others } = value;
  return inner.length ? { ...others, [key]: withoutPath(field, inner) } : others;
}

/** Every value in a JSON value that a path names. */
export function valuesAtPath(value: unknown, path: readonly string[]): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAtPath(item, path));
  if (!path.length) return [value];
  return isObject(value) && Object.hasOwn(value, path[0]) ? valuesAtPath(value[path[0]], path.slice(1)) : [];
}
