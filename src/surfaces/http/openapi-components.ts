import { PRECONDITION_FAILED, STATUS_BY_CODE } from "../hosting/status.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";

/** A reference to a component. */
export function ref(section: string, name: string): JsonSchema {
  return { $ref: `#/components/${section}/${name}` };
}

const string = { type: "string" };
const json = { type: "object", additionalProperties: true };
const actions = { type: "array", items: ref("schemas", "Action") };

function object(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties: { ...required, ...optional }, required: Object.keys(required) };
}

function header(name: string, description: string): Record<string, unknown> {
  return { name, in: "header", description, schema: string };
}

const causes = new Map([[413, "The body is too large"], [415, "The body is not JSON"]]);
for (const [code, status] of Object.entries(STATUS_BY_CODE)) {
  causes.set(status!, causes.has(status!) ? `${causes.get(status!)} or ${code}` : code);
}

/** The error responses of any operation, by status. */
export const ERROR_RESPONSES: Record<number, JsonSchema> = Object.fromEntries(
  [...causes.keys()].map((status) => [status, ref("responses", `Error${status}`)]),
);

/** The error response that only a transition has. */
export const STALE_RESPONSE: Record<number, JsonSchema> = {
  [PRECONDITION_FAILED]: ref("responses", `Error${PRECONDITION_FAILED}`),
};

const allCauses = new Map(causes).set(PRECONDITION_FAILED, "CONFLICT: the version in If-Match is stale");

/** The parts of the document that are the same for every kit. */
export const COMPONENTS: Record<string, Record<string, JsonSchema>> = {
  securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
  parameters: {
    IdempotencyKey: header(
      "Idempotency-Key",
      "A retry with the same key returns the first result, and does not write again",
    ),
    IfMatch: header(
      "If-Match",
      "An `ETag` of the record. Refuses the write unless that is still its version",
    ),
    Traceparent: header("traceparent", "The W3C trace context"),
    Wrap: header("x-kit-wrap", "With `1`, a success is `{ envelope, text }`"),
  },
  headers: {
    ContentDisposition: { description: "The file's name, when the body is an attachment", schema: string },
    ETag: { description: "The record's version, if it has one, for `If-Match`", schema: string },
  },
  responses: Object.fromEntries([...allCauses].map(([status, description]) => [`Error${status}`, {
    description,
    ...(status === 401 || status === 403) && {
      headers: {
        "WWW-Authenticate": { description: "How to sign in, or which scope is missing", schema: string },
      },
    },
    content: { "application/json": { schema: ref("schemas", "ErrorBody") } },
  }])),
  schemas: {
    Action: object({ capability: string, title: string, args: json }, { intent: string }),
    Attachment: object({ base64: string, mime_type: string }, { name: string, description: string }),
    EnvelopeBase: object(
      { resource: string, allowed_next_actions: actions, at: { ...string, format: "date-time" } },
      {
        ui: object({ resource_uri: string }, {}),
        entitlement: {},
        ignored: { type: "array", items: string },
      },
    ),
    Envelope: {
      allOf: [
        ref("schemas", "EnvelopeBase"),
        object({ state: string }, {
          version: { type: ["string", "number"] },
          replayed: { type: "boolean" },
          removed: { type: "boolean" },
          links: {
            type: "array",
            items: { allOf: [ref("schemas", "Action"), object({ field: string }, {})] },
          },
          blocked: {
            type: "array",
            items: object({ capability: string, title: string, reason: string }, {}),
          },
          attachments: { type: "array", items: ref("schemas", "Attachment") },
        }),
      ],
    },
    ErrorBody: object({
      error: object(
        { code: string, message: string },
        { details: json, allowed_next_actions: actions, kind: string, context: json },
      ),
    }, {}),
  },
};
