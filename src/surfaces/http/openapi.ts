import { pick } from "../../base/objects.ts";
import type { CapabilityInfo, Kit } from "../../contract/kit.ts";
import { routePattern } from "../../contract/routes.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { COMPONENTS, ERROR_RESPONSES, ref } from "./openapi-components.ts";
import { operation, type OperationRoute } from "./openapi-operation.ts";
import { defaultMethods } from "./router.ts";

/** The options of {@linkcode openApiOf}. */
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

/**
 * Returns the OpenAPI document of a kit's HTTP API, with every route and its errors and headers.
 *
 * @example
 * ```ts
 * import type { Kit } from "@afford/chat-kit";
 * import { openApiOf } from "@afford/chat-kit/http";
 * declare const kit: Kit;
 *
 * console.log(JSON.stringify(openApiOf(kit, { title: "Invoices", version: "1.0.0" })));
 * ```
 */
export function openApiOf(
  kit: Kit,
  { title, version, baseUrl = "/api/kit" }: OpenApiOptions,
): OpenApiDocument {
  const paths: OpenApiDocument["paths"] = {
    "/manifest": { get: document("getManifest", "The capabilities that the caller may see") },
    "/openapi.json": { get: document("getOpenApi", "This document, for the caller") },
  };
  const schemas: Record<string, JsonSchema> = { ...COMPONENTS.schemas };
  const templates = new Map<string, string>();

  for (const info of kit.list()) {
    Object.assign(schemas, resultSchemas(info));
    for (const route of routesOf(info)) {
      // OpenAPI forbids two paths that differ only in the names of their parameters, so both use the first's
      // names.
      const pattern = routePattern(route.path);
      const template = templates.get(pattern) ?? route.path;
      templates.set(pattern, template);
      const item = paths[template.replace(/:(\w+)/g, "{$1}")] ??= {};
      item[route.method.toLowerCase()] = operation(info, { ...route, template });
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

function routesOf(info: CapabilityInfo): Omit<OperationRoute, "template">[] {
  const { name, route } = info;
  const routes = defaultMethods(info)
    .map((method) => ({ method, path: `/${name}`, operationId: method === "GET" ? `${name}ByQuery` : name }));
  const isNew = route && !routes.some(({ method, path }) => method === route.method && path === route.path);
  return isNew ? [...routes, { ...route, operationId: `${name}ByRoute` }] : routes;
}

function document(operationId: string, summary: string): Record<string, unknown> {
  const content = { "application/json": { schema: { type: "object", additionalProperties: true } } };
  return {
    operationId,
    summary,
    responses: { 200: { description: summary, content }, ...pick(ERROR_RESPONSES, [401, 403, 500, 503]) },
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
  const items = kind === "list" || kind === "bulk" ? envelope.properties?.items : undefined;
  if (items) items.items = extend(items.items, "Envelope");
  if (items && kind === "list") {
    envelope.properties.total = { type: "integer", description: "How many records match, on all pages" };
  }
  return {
    [`${name}.result`]: extend(envelope, items ? "EnvelopeBase" : "Envelope"),
    ...Object.fromEntries(
      Object.entries<JsonSchema>($defs).map(([def, schema]) => [`${name}.${def}`, schema]),
    ),
  };
}
