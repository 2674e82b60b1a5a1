import { fieldsOf } from "../../base/objects.ts";
import { takesFiles, takesOnlyFiles } from "../../contract/files.ts";
import { type CapabilityInfo, KIT_ARGUMENTS } from "../../contract/kit.ts";
import { routeParameters } from "../../contract/routes.ts";
import { alternativesOf, takesOnly } from "../../contract/text-arguments.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { mapChildren } from "../../schema/map-children.ts";
import { ERROR_RESPONSES, ref, STALE_RESPONSE } from "./openapi-components.ts";

/** One method and path that calls a capability. */
export interface OperationRoute {
  operationId: string;
  method: string;
  /** The path as it was declared. */
  path: string;
  /** The path as the document has it, whose parameters may have other names. */
  template: string;
}

/** The OpenAPI operation for one route of a capability. */
export function operation(
  info: CapabilityInfo,
  { operationId, method, path, template }: OperationRoute,
): Record<string, unknown> {
  const inPath = routeParameters(path);
  const fields = info.input_schema.properties ?? {};
  const rest = Object.entries(fields).filter(([name]) => !inPath.includes(name));
  // A required idempotency key may be sent in the header instead, so the kit's own arguments are optional
  // here.
  const required = (info.input_schema.required ?? []).filter((name) =>
    !KIT_ARGUMENTS.includes(name) && !inPath.includes(name)
  );
  const hasBody = method !== "GET" && method !== "DELETE";
  const headers = ["Wrap", "Traceparent", ...info.read_only ? [] : ["IdempotencyKey"]];
  const isTransition = info.kind === "transition";
  if (isTransition) headers.push("IfMatch");
  const isRecord = info.kind !== "stateless" && info.kind !== "list" && info.kind !== "bulk";
  const body = { ...info.input_schema, properties: Object.fromEntries(rest), required };

  return {
    operationId,
    summary: info.title,
    description: info.description,
    tags: [...new Set([info.group ?? info.resource, ...info.tags ?? []])],
    ...info.scopes && { security: [{ bearer: info.scopes }] },
    parameters: [
      ...routeParameters(template).map((name, at) => parameter(name, "path", true, fields[inPath[at]])),
      ...hasBody ? [] : rest.map(([name, field]) => parameter(name, "query", required.includes(name), field)),
      ...headers.map((name) => ref("parameters", name)),
    ],
    ...hasBody && {
      requestBody: {
        required: required.length > 0,
        content: {
          "application/json": { schema: forGenerators(body) },
          ...multipartOf(body),
        },
      },
    },
    responses: {
      200: {
        description: "The envelope. `Accept` may ask instead for progress, as `text/event-stream` or " +
          "`application/x-ndjson`, or for the raw bytes of an attachment by its type.",
        headers: {
          "Content-Disposition": ref("headers", "ContentDisposition"),
          ...isRecord && { ETag: ref("headers", "ETag") },
        },
        content: { "application/json": { schema: ref("schemas", `${info.name}.result`) } },
      },
      ...ERROR_RESPONSES,
      ...isTransition && STALE_RESPONSE,
    },
  };
}

/** A body as a form, if that has each of its files as a field. OpenAPI has no way to name a part inside another. */
function multipartOf(body: JsonSchema): object | undefined {
  const files = Object.entries(body.properties!).filter(([, field]) => takesFiles(field));
  if (!files.length || !files.every(([, field]) => takesOnlyFiles(field))) return undefined;
  const part = { type: "string", format: "binary" };
  const parts = files.map(([name, { description, ...field }]) => [
    name,
    { ...takesOnly(field, "array") ? { type: "array", items: part } : part, description },
  ]);
  const properties = { ...body.properties, ...Object.fromEntries(parts) };
  return { "multipart/form-data": { schema: forGenerators({ ...body, properties }) } };
}

function parameter(
  name: string,
  place: "path" | "query",
  required: boolean,
  field: JsonSchema,
): Record<string, unknown> {
  const schema = forGenerators(field);
  const common = { name, in: place, required, ...field.description && { description: field.description } };
  // OpenAPI's styles encode only one level of a list or an object, and the router reads those only in a
  // query.
  if (depthOf(field) > (place === "query" ? 1 : 0)) {
    return { ...common, content: { "application/json": { schema } } };
  }
  const hasFields = alternativesOf(field).some(({ type }) => type === "object");
  return { ...common, ...hasFields && { style: "deepObject", explode: true }, schema };
}

/** How many levels of lists and objects a value may have. */
function depthOf(field: JsonSchema): number {
  const depths = alternativesOf(field).map(({ type, items, properties = {}, additionalProperties }) => {
    if (type !== "array" && type !== "object") return 0;
    const children = [items, additionalProperties, ...Object.values(properties)];
    return 1 + Math.max(...children.map((child) => depthOf(fieldsOf(child))));
  });
  return Math.max(0, ...depths);
}

/**
 * Adjusts a schema, so that the types that generators make from it accept every input that the kit accepts.
 */
function forGenerators({ default: fallback, ...schema }: JsonSchema): JsonSchema {
  // Generators treat a field that has a default as required.
  if (fallback !== undefined) {
    schema.description = `${schema.description ?? ""} (default: ${JSON.stringify(fallback)})`.trim();
  }
  // Generators treat an object with no `properties` as empty. A recursive input is cut off with such an object.
  if (schema.type === "object" && !schema.properties) schema.additionalProperties ??= true;
  return mapChildren(schema, forGenerators);
}
