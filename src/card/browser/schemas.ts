import { toolOf } from "../../app/environment.ts";
import type { HostContext } from "../../app/state.ts";
import { dataSchemaOf, usualOutputOf } from "../../app/views.ts";
import { humanize } from "../../app/wording.ts";
import { fieldsOf, isObject } from "../../base/objects.ts";
import type { CapabilityInfo } from "../../core/contract/kit.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";

/** How to draw a value: its schema, where that is known, and what goes with it. */
export interface RenderContext {
  schema?: JsonSchema;
  defs?: Record<string, JsonSchema>;
  host: HostContext;
  openLink(url: string): unknown;
}

/** The output schema for a result of a resource: that of the capability that gave it, where that is known. */
export function outputSchemaOf(
  resource: string,
  source: CapabilityInfo | undefined,
  known: CapabilityInfo[],
  host: HostContext,
): JsonSchema | undefined {
  if (source?.resource === resource && source.output_schema.type) return source.output_schema;
  const { name = "", outputSchema } = toolOf(host);
  return usualOutputOf(resource, known) ??
    (`${name}_`.startsWith(`${resource}_`) ? outputSchema : undefined);
}

/** The view's schema in an output schema, with the definitions that it may refer to. */
export function viewOf(output: JsonSchema | undefined): Pick<RenderContext, "schema" | "defs"> {
  return { schema: dataSchemaOf(output), defs: output?.$defs as RenderContext["defs"] };
}

/** The alternative of a schema that describes a value. */
export function schemaFor(value: unknown, { schema = {}, defs }: RenderContext): JsonSchema {
  const follow = (one: JsonSchema): JsonSchema =>
    one.$ref ? defs?.[`${one.$ref}`.split("/").pop()!] ?? {} : one;
  const type = Array.isArray(value) ? "array" : value === null ? "null" : typeof value;
  const fits = (one: JsonSchema): boolean =>
    (one.type === "integer" ? "number" : one.type) === type &&
    (!isObject(value) || Object.entries(value).every(([key, field]) => {
      const declared = one.properties?.[key];
      return declared ? declared.enum?.includes(field) ?? true : !one.properties || one.additionalProperties;
    }));
  const whole = follow(schema);
  return { ...whole.anyOf?.map(follow).find(fits), ...whole };
}

/** One field of an object. */
export interface Entry {
  key: string;
  label: string;
  value: unknown;
  context: RenderContext;
}

/** An object's fields, in their schema's order and with their titles. */
export function entriesOf(object: Record<string, unknown>, context: RenderContext): Entry[] {
  const { properties = {}, additionalProperties } = schemaFor(object, context);
  return [...new Set([...Object.keys(properties), ...Object.keys(object)])]
    .filter((key) => Object.hasOwn(object, key))
    .map((key) => {
      const declared = Object.hasOwn(properties, key) ? properties[key] : undefined;
      // The keys of a map are data, and stay as they are.
      const label = declared?.title ?? (!declared && additionalProperties ? key : humanize(key));
      return {
        key,
        label,
        value: object[key],
        context: { ...context, schema: declared ?? fieldsOf(additionalProperties) },
      };
    });
}
