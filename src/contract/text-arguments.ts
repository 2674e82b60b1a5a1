// Query strings and command lines carry only text. The pipeline's repair reads each value by its schema, but
// can't know whether "a, b" was one item or two. These surfaces do: they repeat the name for each item.
import { isBlank, parseJson } from "../base/json.ts";
import { isObject, valueAt } from "../base/objects.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { fits, readingsOf } from "../schema/repair.ts";
import { type Shape, shapeOf } from "../schema/shape.ts";
import { childOf, variantFor } from "../schema/walk.ts";
import type { CapabilityInfo } from "./kit.ts";

/** What a form or a script writes for a value that it does not have. */
const NO_VALUE: unknown[] = ["", "null", "undefined"];

/** The schemas that a field's value may match, other than null's. */
export function alternativesOf(field: JsonSchema | undefined): JsonSchema[] {
  return (field?.anyOf ?? (field ? [field] : [])).filter(({ type }) => type !== "null");
}

/** Whether every value that a field takes, null aside, is of this type. */
export function takesOnly(field: JsonSchema | undefined, type: string): boolean {
  const alternatives = alternativesOf(field);
  return alternatives.length > 0 && alternatives.every((schema) => schema.type === type);
}

/** The schema of the field or item that some names and indexes lead to. */
export function fieldAt(names: string[], schema: JsonSchema | undefined): JsonSchema | undefined {
  return names.reduce((parent, name) => {
    const inside = ({ properties, items, additionalProperties }: JsonSchema): unknown =>
      valueAt(properties, [name]) ?? (/^\d+$/.test(name) && items || additionalProperties);
    return alternativesOf(parent).map(inside).find(isObject);
  }, schema);
}

/** The argument for the values given under one name. A lone one for a list is an item, unless it is a JSON list. */
export function argumentOf(values: unknown[], field: JsonSchema | undefined): unknown {
  const [first] = values;
  const isItem = takesOnly(field, "array") && !NO_VALUE.includes(first) &&
    !Array.isArray(parseJson(String(first)));
  return values.length > 1 || isItem ? values : first;
}

const shapes = new WeakMap<JsonSchema, Shape>();

/**
 * Arguments that came as text, for a capability that repairs nothing: each is given the type that its field
 * takes. For any other capability the pipeline's repair does that.
 */
export function typedArguments(
  args: Record<string, unknown>,
  info: CapabilityInfo | undefined,
): Record<string, unknown> {
  if (info?.repair !== false) return args;
  const schema = info.input_schema;
  if (!shapes.has(schema)) shapes.set(schema, shapeOf(schema));
  return typed(args, shapes.get(schema)) as Record<string, unknown>;
}

function typed(value: unknown, shape: Shape | undefined): unknown {
  if (!shape || isBlank(value)) return value;
  if (typeof value === "string") {
    const readings = fits(value, shape)
      ? []
      : readingsOf(value, shape.variants.filter(({ type }) => type !== "string"));
    return readings.length === 1 ? readings[0] : value;
  }
  if (typeof value !== "object" || value instanceof Blob) return value;
  const variant = variantFor(value, shape);
  return Array.isArray(value)
    ? value.map((item, index) => typed(item, childOf(variant, index)))
    : Object.fromEntries(
      Object.entries(value!).map(([key, field]) => [key, typed(field, childOf(variant, key))]),
    );
}
