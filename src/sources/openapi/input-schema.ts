// An operation's arguments as one schema that needs nothing else of the document.
import { type Schema, withJsonSchema } from "../../schema/standard-schema.ts";
import type { ApiDocument } from "./document.ts";
import { copySchema } from "./schema-copy.ts";
import { validatorOf } from "./validator.ts";

/** The schema of arguments that have these fields. Throws on a `$ref` that leads nowhere. */
export function inputSchema(
  document: ApiDocument,
  fields: { name: string; schema: unknown; required: boolean }[],
): Schema<unknown, Record<string, unknown>> {
  const json = copySchema(document, {
    type: "object",
    // `readOnly` has no meaning on a parameter or on a whole body.
    properties: Object.fromEntries(
      fields.map(({ name, schema }) => [name, { ...schema as object, readOnly: false }]),
    ),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  });
  // An object that lists no fields would otherwise accept any field.
  if (!fields.length) json.additionalProperties = false;
  return withJsonSchema(validatorOf(json), json);
}
