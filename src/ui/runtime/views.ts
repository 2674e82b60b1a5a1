import type { CapabilityInfo } from "../../contract/kit.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";

/**
 * Finds an output schema that has the resource's own view. Queries are skipped, because a query may have a
 * different view.
 */
export function usualOutputOf(resource: string, known: CapabilityInfo[]): JsonSchema | undefined {
  return known.find((info) => info.resource === resource && info.kind !== "query" && info.output_schema.type)
    ?.output_schema;
}

/** The view's schema in an output schema, whether that is a record's, a list's or a tool's. */
export function dataSchemaOf(output: JsonSchema | undefined): JsonSchema | undefined {
  const { properties } = output?.anyOf?.[0] ?? output ?? {};
  return ((properties?.items?.items as JsonSchema | undefined)?.properties ?? properties)?.data;
}
