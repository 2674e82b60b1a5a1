// A converter calls a default's function once, and writes the result down as if it were a constant. A form
// or a model would then send that one value for ever. Only valibot shows which defaults are functions.
import { digest } from "../base/digest.ts";
import { isObject } from "../base/objects.ts";
import type { JsonSchema } from "./json-schema.ts";

/** A date, a timestamp or a UUID. Converting twice can miss these: the clock may not tick, or the value is cached. */
const LOOKS_GENERATED = /\d{4}-\d\d|\d\d?\/\d\d?\/\d{4}|\d\d:\d\d:\d\d|\d{10}|[\da-f]{8}-[\da-f]{4}-[1-8]/i;

/** Removes the defaults that may differ from call to call. `convertAgain` makes a second copy to compare with. */
export function dropChangingDefaults(json: JsonSchema, convertAgain: () => JsonSchema): void {
  let again: JsonSchema | undefined;

  function visit(node: unknown, path: string[], holdsSchemas: boolean): void {
    if (typeof node !== "object" || node === null) return;
    if (isObject(node) && !holdsSchemas && "default" in node) {
      const secondNode = path.reduce<JsonSchema | undefined>(
        (at, key) => at?.[key] as JsonSchema,
        again ??= convertAgain(),
      );
      const text = JSON.stringify(node.default) ?? "";
      const looksGenerated = LOOKS_GENERATED.test(text) || text.includes(String(new Date().getFullYear()));
      if (looksGenerated || text !== JSON.stringify(secondNode?.default)) delete node.default;
    }
    for (const [key, child] of Object.entries(node)) {
      if (!holdsSchemas && ["default", "enum", "const", "examples"].includes(key)) continue;
      visit(child, [...path, key], !holdsSchemas && ["properties", "$defs"].includes(key));
    }
  }
  visit(json, [], false);
}

/** Arguments without the fields that only spell out their default, so that both spellings compare as equal. */
export function withoutDefaults(value: unknown, { properties, items, anyOf }: JsonSchema): unknown {
  // The alternatives of a union may have different defaults for one field.
  const [only, other] = anyOf?.filter(({ type }) => type !== "null") ?? [];
  if (only) return other ? value : withoutDefaults(value, only);
  if (Array.isArray(value) && isObject(items)) return value.map((item) => withoutDefaults(item, items));
  if (!isObject(value) || value instanceof Blob || !properties) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, field]) => {
      const schema = Object.hasOwn(properties, name) ? properties[name] : {};
      const isDefault = "default" in schema && digest(field) === digest(schema.default);
      return isDefault ? [] : [[name, withoutDefaults(field, schema)]];
    }),
  );
}
