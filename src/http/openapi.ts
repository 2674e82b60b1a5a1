import { type CapabilityInfo, type Kit, KIT_ARGUMENTS } from "../core/contract/kit.ts";
import { routeParameters } from "../core/contract/routes.ts";
import type { JsonSchema } from "../schema/json.ts";
import { COMPONENTS, ERROR_RESPONSES, ref } from "./openapi-components.ts";
import { defaultMethods } from "./router.ts";

/** What an OpenAPI document says of itself. */
export interface OpenApiOptions {
  /** The API's name. */
  title: string;
  /** The API's version. */
  version: string;
  /** Where it is served, as a URL or a path. The default is `/api/kit`. */
  baseUrl?: string;
}

/** An OpenAPI 3.1 document. */
export interface OpenApiDocument {
  /** The version of OpenAPI. */
  openapi: "3.1.0";
  /** The API's name and version. */
  info: { title: string; version: string };
  /** The operations, by path and then by method. */
  paths: Record<string, Record<string, Record<string, unknown>>>;
  /** The rest of the document. */
  [field: string]: unknown;
}

/** Describes a kit's HTTP API: every route, with its errors and headers. */
export function openApiOf(
  kit: Kit,
  { title, version, baseUrl = "/api/kit" }: OpenApiOptions,
): OpenApiDocument {
  const paths: OpenApiDocument["paths"] = {
    "/manifest": { get: document("getManifest", "The capabilities that the caller may see") },
    "/openapi.json": { get: document("getOpenApi", "This document, for the caller") },
  };
  const schemas: Record<string, JsonSchema> = { ...COMPONENTS.schemas };

  for (const info of kit.list()) {
    Object.assign(schemas, resultSchemas(info));
    const routes = defaultMethods(info)
      .map((method) => ({
        method,
        path: `/${info.name}`,
        id: method === "GET" ? `${info.name}ByQuery` : info.name,
      }));
    const { route } = info;
    if (route && !routes.some(({ method, path }) => method === route.method && path === route.path)) {
      routes.push({ ...route, id: `${info.name}ByRoute` });
    }
    for (const { method, path, id } of routes) {
      (paths[path.replace(/:(\w+)/g, "{$1}")] ??= {})[method.toLowerCase()] = operation(
        info,
        id,
        method,
        path,
      );
    }
  }
  return {
    openapi: "3.1.0",
    info: { title, version },
    servers: [{ url: baseUrl }],
    // Whether a caller needs a token is up to `principal`.
    security: [{ bearer: [] }, {}],
    paths,
    components: { ...COMPONENTS, schemas },
  };
}

function document(operationId: string, summary: string): Record<string, unknown> {
  const content = { "application/json": { schema: { type: "object", additionalProperties: true } } };
  return {
    operationId,
    summary,
    responses: { 200: { description: summary, content }, 401: ERROR_RESPONSES[401] },
  };
}

/** A capability's envelope as a component, with the `$defs` of a recursive view as components beside it. */
function resultSchemas({ name, kind, output_schema }: CapabilityInfo): Record<string, JsonSchema> {
  const { $defs = {}, ...envelope } = JSON.parse(
    JSON.stringify(output_schema).replaceAll('"$ref":"#/$defs/', `"$ref":"#/components/schemas/${name}.`),
  );
  const extend = (schema: JsonSchema, base: string): JsonSchema => {
    const { allowed_next_actions: _, ...properties } = schema.properties ?? {};
    const required = schema.required?.filter((field) => field in properties);
    return { allOf: [ref("schemas", base), { ...schema, properties, required }] };
  };
  const items = kind === "list" ? envelope.properties?.items : undefined;
  if (items) items.items = extend(items.items, "Envelope");
  return {
    [`${name}.result`]: extend(envelope, items ? "EnvelopeBase" : "Envelope"),
    ...Object.fromEntries(
      Object.entries<JsonSchema>($defs).map(([def, schema]) => [`${name}.${def}`, schema]),
    ),
  };
}

function operation(
  info: CapabilityInfo,
  operationId: string,
  method: string,
  path: string,
): Record<string, unknown> {
  const inPath = routeParameters(path);
  const fields = Object.entries(info.input_schema.properties ?? {});
  // A required key may come as the header instead.
  const required = (info.input_schema.required ?? []).filter((name) => !KIT_ARGUMENTS.includes(name));
  const hasBody = method !== "GET" && method !== "DELETE";
  const rest = fields.filter(([name]) => !inPath.includes(name));
  const requiredInBody = required.filter((name) => !inPath.includes(name));

  const parameters = (hasBody ? fields.filter(([name]) => inPath.includes(name)) : fields).map((
    [name, field],
  ) => ({
    name,
    in: inPath.includes(name) ? "path" : "query",
    required: inPath.includes(name) || required.includes(name),
    ...field.description && { description: field.description },
    ...field.type === "object" && { style: "deepObject", explode: true },
    schema: withoutDefaults(field),
  }));
  const headers = ["Wrap", "Traceparent", ...info.read_only ? [] : ["IdempotencyKey"]];
  const body = { ...info.input_schema, properties: Object.fromEntries(rest), required: requiredInBody };

  return {
    operationId,
    summary: info.title,
    description: info.description,
    tags: [...new Set([info.group ?? info.resource, ...info.tags ?? []])],
    ...info.scopes && { security: [{ bearer: info.scopes }] },
    parameters: [...parameters, ...headers.map((name) => ref("parameters", name))],
    ...hasBody && {
      requestBody: {
        required: requiredInBody.length > 0,
        content: { "application/json": { schema: withoutDefaults(body) } },
      },
    },
    responses: {
      200: {
        description: "The envelope. `Accept` may ask instead for progress, as `text/event-stream` or " +
          "`application/x-ndjson`, or for the raw bytes of an attachment by its type.",
        content: { "application/json": { schema: ref("schemas", `${info.name}.result`) } },
      },
      ...ERROR_RESPONSES,
    },
  };
}

/** Moves each default into its description: type generators take a field with a default for a required one. */
function withoutDefaults({ default: fallback, ...schema }: JsonSchema): JsonSchema {
  if (fallback !== undefined) {
    schema.description = `${schema.description ?? ""} (default: ${JSON.stringify(fallback)})`.trim();
  }
  const { properties, items, anyOf } = schema as JsonSchema;
  return {
    ...schema,
    ...properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, field]) => [name, withoutDefaults(field)]),
      ),
    },
    ...typeof items === "object" && { items: withoutDefaults(items) },
    ...anyOf && { anyOf: anyOf.map(withoutDefaults) },
  };
}
