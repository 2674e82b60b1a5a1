import { fieldsOf, isObject, pick } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { itemsOf, mergeObjects, type Shape, shapeOf, type Variant } from "../../schema/shape.ts";

/** A tool's input, in the two forms that a command needs. */
export interface ToolInput {
  /** The schema that converts its values, without any part that can't be read. */
  schema: JsonSchema;
  /** Its fields, with references and unions resolved. Flags and their help are made from these. */
  flat: JsonSchema;
}

/** Reads whatever a server gives as an input schema. A field that can't be read takes text. */
export function toolInputOf(given: unknown): ToolInput {
  const root = fieldsOf(given);
  const whole = read({ ...root, type: "object" });
  if (whole) return whole;

  const required = Array.isArray(root.required) ? root.required : [];
  const base = { ...pick(root, ["$defs", "definitions"]), type: "object", required };
  const fields = Object.entries(fieldsOf(root.properties)).map(([name, field]) => {
    const isReadable = read({ ...base, properties: { field: fieldsOf(field) } });
    return [name, isReadable ? field : pick(fieldsOf(field), ["description"])];
  });
  return read({ ...base, properties: Object.fromEntries(fields) }) ?? { schema: {}, flat: {} };
}

function read(schema: JsonSchema): ToolInput | undefined {
  try {
    const { fields, keywords } = mergeObjects(shapeOf(schema).variants.filter(({ fields }) => fields));
    const properties = Object.fromEntries([...fields!].map(([name, shape]) => [name, flatField(shape)]));
    return { schema, flat: { properties, required: [...keywords.required ?? []] } };
  } catch {
    return undefined;
  }
}

function flatField({ notes, variants }: Shape): JsonSchema {
  const description = lineOf(notes.description) ?? lineOf(notes.title);
  return { description, default: notes.default, anyOf: variants.map(flatVariant) };
}

function flatVariant(variant: Variant): JsonSchema {
  const { type, keywords } = variant;
  return {
    type,
    description: lineOf(keywords.description),
    format: lineOf(keywords.format),
    enum: choicesOf(variant),
    items: { enum: itemsOf(variant)?.variants.flatMap((item) => choicesOf(item) ?? []) },
  };
}

function choicesOf({ keywords }: Variant): unknown[] | undefined {
  return keywords.enum?.map((choice) =>
    isObject(choice) || Array.isArray(choice) ? JSON.stringify(choice) : choice
  );
}

/** A server's text on one line, if it is text. */
export function lineOf(text: unknown): string | undefined {
  return typeof text === "string" && text.replace(/[ \t\r\n]+/g, " ").trim() || undefined;
}
