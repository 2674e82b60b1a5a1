import { inspect, stripVTControlCharacters } from "node:util";
import { fieldsOf } from "../../base/objects.ts";

const OWN_SOURCE = new URL("../../", import.meta.url).pathname;

/**
 * Formats a thrown value with its fields and its causes. Stack frames inside Node and chat-kit are left out.
 */
export function errorText(thrown: unknown): string {
  const text = typeof thrown === "string" ? thrown : inspect(thrown, { depth: 4 });
  // Bun's syntax errors have no stack, and keep their place in a field.
  const { file, line } = fieldsOf(fieldsOf(thrown).position);
  const place = file && !text.includes(`${file}`) ? `\n    at ${file}:${line}` : "";
  return stripVTControlCharacters(text + place).replace(
    /\n +at .*?( \{)?$/gm,
    (frame, brace = "") =>
      frame.includes(OWN_SOURCE) || /\bnode:internal\/|\(<anonymous>\)/.test(frame) ? brace : frame,
  );
}
