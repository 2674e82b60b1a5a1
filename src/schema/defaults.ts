// A converter calls a default's function once, and writes the result down as if it were a constant. A form
// or a model would then send that one value for ever. Only valibot shows which defaults are functions.
import { isObject } from "../base/objects.ts";
import type { JsonSchema } from "./json-schema.ts";

/** A date, a time since 1970 or a UUID. Two calls of a function often give the same one, or it has run already. */
const LOOKS_MADE = /\d{4}-\d\d|\d\d?\/\d\d?\/\d{4}|\d\d:\d\d:\d\d|\d{10}|[\da-f]{8}-[\da-f]{4}-[1-8]/i;

/** Removes the defaults that may differ from call to call. `convertAgain` gives a second opinion. */
export function dropChangingDefaults(json: JsonSchema, convertAgain: () => JsonSchema): void {
  let again: JsonSchema | undefined;

  function visit(node: unknown, path: string[], holdsSchemas: boolean): void {
    if (typeof node !== "object" || node === null) return;
    if (isObject(node) && !holdsSchemas && "default" in node) {
      const twin = path.reduce<JsonSchema | undefined>(
        (at, key) => at?.[key] as JsonSchema,
        again ??= convertAgain(),
      );
      const text = JSON.stringify(node.default) ?? "";
      const isNow = LOOKS_MADE.test(text) || text.includes(String(new Date().getFullYear()));
      if (isNow || text !== JSON.stringify(twin?.default)) delete node.default;
    }
    for (const [key, child] of Object.entries(node)) {
      if (!holdsSchemas && ["default", "enum", "const", "examples"].includes(key)) continue;
      visit(child, [...path, key], !holdsSchemas && ["properties", "$defs"].includes(key));
    }
  }
  visit(json, [], false);
}
