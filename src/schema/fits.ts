import { typeOf } from "../base/json.ts";
import { isObject } from "../base/objects.ts";
import type { JsonSchema } from "./json-schema.ts";

/**
 * Whether JSON that a view once gave still has the shape of the view's portable schema. The view's own validator can't
 * tell, since it takes a Date where the JSON has text. A field that the view no longer declares does not fit.
 */
export function fits(value: unknown, schema: JsonSchema, defs: Record<string, JsonSchema> = {}): boolean {
  const { $ref, anyOf, type, enum: choices, items, properties, required = [], additionalProperties: others } =
    schema;
  if (typeof $ref === "string") return fits(value, defs[$ref.replace("#/$defs/", "")] ?? {}, defs);
  if (anyOf) return anyOf.some((alternative) => fits(value, alternative, defs));
  if (choices && !choices.includes(value)) return false;
  if (type && (type === "integer" ? !Number.isInteger(value) : type !== typeOf(value))) return false;
  if (Array.isArray(value)) return !isObject(items) || value.every((item) => fits(item, items, defs));
  if (!isObject(value)) return true;
  return required.every((name) => Object.hasOwn(value, name)) &&
    Object.entries(value).every(([name, field]) => {
      const own = properties && Object.hasOwn(properties, name) ? properties[name] : others ?? !properties;
      return isObject(own) ? fits(field, own, defs) : !!own;
    });
}
