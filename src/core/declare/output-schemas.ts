import type { JsonSchema } from "../../schema/json-schema.ts";

const STRING = { type: "string" };
const ACTIONS = { type: "array", items: { type: "object" } };

/** The schema of a string that may be null. */
export const NULLABLE_STRING: JsonSchema = { anyOf: [STRING, { type: "null" }] };

/** The schema of an envelope. */
export function envelopeSchema(data: JsonSchema, id: JsonSchema = STRING): JsonSchema {
  return object({ resource: STRING, id, state: STRING, data, allowed_next_actions: ACTIONS });
}

/** The schema of a page of envelopes. */
export function pageSchema(data: JsonSchema): JsonSchema {
  const items = { type: "array", items: object({ id: STRING, state: STRING, data }) };
  return object({ resource: STRING, items, next_cursor: NULLABLE_STRING, allowed_next_actions: ACTIONS });
}

/** The schema of a bulk call's answer. */
export function bulkSchema(data: JsonSchema): JsonSchema {
  const refused = {
    type: "array",
    items: object({ id: STRING, error: object({ code: STRING, message: STRING }) }),
  };
  return object({ ...pageSchema(data).properties, refused });
}

function object(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties) };
}
