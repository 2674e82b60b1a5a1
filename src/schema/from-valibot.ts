import { type ConversionConfig, toJsonSchema } from "@valibot/to-json-schema";
import { isObject, pick } from "../base/objects.ts";
import { fileForm, type FileRules } from "./file-form.ts";
import type { JsonSchema } from "./json-schema.ts";
import { dropRequired, markTransformed } from "./marks.ts";
import { nativeForm } from "./native.ts";
import type { Schema, Side } from "./standard-schema.ts";

/** What is read of a valibot schema or action. */
interface Node {
  kind: string;
  type: string;
  default?: unknown;
  fallback?: unknown;
  requirement?: unknown;
  pipe?: readonly Node[];
  entries?: Record<string, Node>;
  options?: readonly Node[];
  items?: readonly Node[];
  item?: Node;
  value?: Node;
  rest?: Node;
  wrapped?: Node;
}

const REWRITES = /^(trim|to_(lower|upper)_case|normalize|(sort|filter)_items)/;
const TYPE_ONLY = /^(brand|flavor|readonly)/;
const FILE_CHECKS = ["max_size", "size", "mime_type"];
const COERCION = /^to_(number|bigint|boolean|date|string)$/;

/** Converts a valibot schema, and adds the keywords that `Variant` explains. */
export function fromValibot(schema: Schema, side: Side): JsonSchema {
  const config: ConversionConfig = {
    target: "draft-2020-12",
    typeMode: side,
    // It throws on `trim` and `check` otherwise, which only the validator needs to know of.
    errorMode: "ignore",
    overrideSchema: ({ valibotSchema, jsonSchema }) =>
      markSchema(valibotSchema, jsonSchema as JsonSchema, side) as object,
    overrideAction: ({ valibotAction, jsonSchema }) =>
      markAction(valibotAction, jsonSchema as JsonSchema, side) as object,
  };
  // The vendor's name is all that tells a valibot schema from another.
  const json = toJsonSchema(schema as Parameters<typeof toJsonSchema>[0], config) as JsonSchema;
  if (side === "input") markPipe(schema as Schema & Node, json);
  return json;
}

function markSchema(node: Node, converted: JsonSchema, side: Side): JsonSchema {
  const json: JsonSchema = { ...converted, ...node.type === "file" ? fileForm({}) : nativeForm(node.type) };
  if (node.type === "loose_object") json.additionalProperties = true;
  if (typeof node.default === "function") delete json.default;
  if (side === "output") {
    const isOptional = ["optional", "nullish", "undefinedable"].includes(node.type);
    if (isOptional && node.default === undefined) json.omissible = true;
    return json;
  }
  if ("fallback" in node) json.lenient = true;
  if (node.entries) dropRequired(json, (key) => node.entries![key]?.fallback !== undefined);
  if (/^null(able|ish)$/.test(node.type) && json.anyOf) json.anyOf.at(-1)!.triedFirst = true;
  // The converter does not pass a pipe to its hooks, and stops before a coercion. So the parent marks each pipe.
  for (const [child, childJson] of childrenOf(node, json)) markPipe(child, childJson);
  return json;
}

function childrenOf(node: Node, json: JsonSchema): [Node | undefined, unknown][] {
  const inOrder = (nodes: readonly Node[] | undefined, schemas: unknown): [Node, unknown][] =>
    Array.isArray(schemas) ? nodes?.map((child, index) => [child, schemas[index]]) ?? [] : [];
  return [
    ...Object.entries(node.entries ?? {}).map((
      [key, child],
    ): [Node, unknown] => [child, json.properties?.[key]]),
    ...inOrder(node.options, json.anyOf ?? json.oneOf ?? json.allOf),
    ...inOrder(node.items, json.prefixItems),
    [node.item ?? node.value ?? node.rest, json.items ?? json.additionalProperties],
    [node.wrapped, node.type.startsWith("null") ? json.anyOf?.[0] : json],
  ];
}

function markPipe(node: Node | undefined, json: unknown): void {
  const steps = (one: Node): Node[] => one.pipe?.flatMap(steps) ?? [one];
  if (!node || !isObject(json)) return;
  const changes = steps(node).filter(({ kind, type }) => kind === "transformation" && !TYPE_ONLY.test(type));
  if (changes.length) markTransformed(json);
  const change = changes.find(({ type }) => !keepsType(type));
  const [, coerces] = COERCION.exec(change?.type ?? "") ?? [];
  if (coerces) json.coerces = coerces;
}

function markAction({ kind, type, requirement }: Node, json: JsonSchema, side: Side): JsonSchema | undefined {
  if (json.native === "file" && FILE_CHECKS.includes(type)) {
    const rule = type === "mime_type" ? "types" : "maxBytes";
    return { ...json, ...fileForm({ ...json as FileRules, [rule]: requirement }) };
  }
  const pattern = requirement instanceof RegExp ? requirement : undefined;
  // These actions refuse an offset, but the formats that the converter gives them require an offset.
  if (/^iso_(date_)?time(_second)?$/.test(type)) {
    return { ...json, format: undefined, pattern: pattern!.source };
  }
  if (type === "regex" && /[imsv]/.test(pattern!.flags)) return { ...json, patternHasFlags: true };
  if (kind !== "transformation") return undefined;
  if (side === "input") return REWRITES.test(type) ? { ...json, rewritten: true } : undefined;
  // The converter would go on describing the value as it was before the transform.
  if (!keepsType(type)) return { ...pick(json, ["title", "description"]), ...nativeForm(type.slice(3)) };
}

function keepsType(action: string): boolean {
  return REWRITES.test(action) || TYPE_ONLY.test(action);
}
