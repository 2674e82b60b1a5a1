import { inspect, stripVTControlCharacters } from "node:util";
import { fieldsOf } from "../base/objects.ts";

/** Whatever was thrown, as a terminal would show it: with its stack, its fields and its causes. */
export function errorText(thrown: unknown): string {
  const text = typeof thrown === "string" ? thrown : inspect(thrown, { depth: 4 });
  // Bun's syntax errors have no stack, and keep their place in a field.
  const { file, line } = fieldsOf(fieldsOf(thrown).position);
  const place = file && !text.includes(`${file}`) ? `\n    at ${file}:${line}` : "";
  return stripVTControlCharacters(text + place).replace(/\n +at .*\bnode:internal\/.*?( \{)?$/gm, "$1");
}
