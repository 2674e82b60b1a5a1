// Query strings and command lines carry only text. The pipeline's repair reads each value by its schema, but
// can't know whether "a, b" was one item or two. These surfaces do: they repeat the name for each item.
import { type JsonSchema, parseJson } from "../../schema/json.ts";

/** The schemas that a field's value may match, other than null's. */
export function alternativesOf(field: JsonSchema | undefined): JsonSchema[] {
  return (field?.anyOf ?? (field ? [field] : [])).filter(({ type }) => type !== "null");
}

/** Whether every value that a field takes, null aside, is of this type. */
export function takesOnly(field: JsonSchema | undefined, type: string): boolean {
  const alternatives = alternativesOf(field);
  return alternatives.length > 0 && alternatives.every((schema) => schema.type === type);
}

/** The argument for the values given under one name. A lone one for a list is an item, unless it is a JSON list. */
export function argumentOf(values: unknown[], field: JsonSchema | undefined): unknown {
  const [first] = values;
  const isItem = takesOnly(field, "array") && first !== "" && !Array.isArray(parseJson(String(first)));
  return values.length > 1 || isItem ? values : first;
}
