import { toJson } from "../../base/json.ts";
import { pick } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import type { Annotations, CapabilityInfo } from "../contract/kit.ts";
import type { Operation } from "./operation.ts";

type Prepared = Omit<Operation, "info">;

const STRING = { type: "string" };
const NULLABLE_STRING = { anyOf: [STRING, { type: "null" }] };
const ACTIONS = { type: "array", items: { type: "object" } };

/** The manifest's entry for an operation. */
export function infoOf(name: string, operation: Prepared, uri: string | undefined): CapabilityInfo {
  const { kind, declared, record } = operation;
  const readOnly = kind === "stateless" ? !!declared.readOnly : kind !== "create" && kind !== "transition";
  const authored = toJson({
    ...pick(declared, ["intent", "tags", "examples", "scopes", "meta", "route", "group", "repair"]),
    removes: declared.removes ? true : undefined,
    fields: record ? record.hooks.fields : declared.fields,
    from: declared.from && [declared.from].flat(),
    to: declared.to && [declared.to].flat(),
    confirms: declared.confirm ? true : undefined,
    ui: uri && { resource_uri: uri },
    idempotency_key: declared.idempotencyKey,
    parse_input_with_action: declared.parseInputWithAction,
    annotations: {
      ...annotationsOf(operation, readOnly),
      ...toJson(declared.annotations ?? {}) as Annotations,
    },
  }) as Partial<CapabilityInfo>;
  return {
    name,
    title: declared.title,
    description: declared.description ?? declared.title,
    resource: record?.name ?? name,
    kind,
    read_only: readOnly,
    input_schema: inputSchemaOf(operation),
    output_schema: outputSchemaOf(operation),
    ...authored,
  };
}

/** Every hint is given, since ChatGPT requires them. Where the kit can't know, it gives MCP's cautious default. */
function annotationsOf({ kind, declared, once }: Prepared, readOnly: boolean): Annotations {
  if (readOnly && declared.annotations?.readOnlyHint !== false) {
    return { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true };
  }
  return {
    readOnlyHint: false,
    // False promises that the tool only adds, which is known of `create` alone.
    destructiveHint: kind !== "create" || declared.intent === "destructive" || !!declared.confirm ||
      !!declared.removes,
    idempotentHint: !!once || declared.idempotencyKey === "required",
    openWorldHint: true,
  };
}

function inputSchemaOf({ kind, declared, input, loads, record }: Prepared): JsonSchema {
  const properties = {
    ...loads && { id: { type: "string", description: `The id of the ${record!.name}` } },
    ...input.json.properties,
    ...kind === "transition" && {
      if_version: {
        anyOf: [STRING, { type: "number" }],
        description: "Refuse unless this is still its version",
      },
    },
    ...declared.idempotencyKey && {
      idempotency_key: { type: "string", description: "A new unique string; send the same one on a retry" },
    },
    ...declared.confirm && {
      confirm_token: {
        type: "string",
        description: "Only from CONFIRMATION_REQUIRED, once the person agrees",
      },
    },
  };
  const required = [
    ...loads ? ["id"] : [],
    ...input.json.required ?? [],
    ...declared.idempotencyKey === "required" ? ["idempotency_key"] : [],
  ];
  return { ...input.json, properties, ...required.length && { required } };
}

function outputSchemaOf({ kind, view }: Prepared): JsonSchema {
  const envelope = object({
    resource: STRING,
    id: kind === "stateless" ? NULLABLE_STRING : STRING,
    state: STRING,
    data: view.schema,
    allowed_next_actions: ACTIONS,
  });
  const items = { type: "array", items: object({ id: STRING, state: STRING, data: view.schema }) };
  return {
    ...kind === "list"
      ? object({ resource: STRING, items, next_cursor: NULLABLE_STRING, allowed_next_actions: ACTIONS })
      : envelope,
    ...view.defs && { $defs: view.defs },
  };
}

function object(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties) };
}
