import type { JsonSchema } from "../../schema/json-schema.ts";
import { takesOnly } from "../../contract/text-arguments.ts";
import { mistake } from "./mistakes.ts";

/** Throws unless a command line could tell the `positional` inputs apart by their order alone. */
export function checkPositional(name: string, positional: readonly string[], input: JsonSchema): void {
  const fields = input.properties ?? {};
  for (const [index, field] of positional.entries()) {
    const fault = !Object.hasOwn(fields, field)
      ? `is not a field of its input, which has ${Object.keys(fields).join(", ") || "none"}`
      : positional.indexOf(field) < index
      ? "is named twice"
      : takesOnly(fields[field], "boolean")
      ? "is a boolean, which is always a flag"
      : takesOnly(fields[field], "array") && index < positional.length - 1
      ? "is a list, which takes all the words that are left; put it last"
      : undefined;
    if (fault) throw mistake(name, `positional "${field}" ${fault}`);
  }
}
