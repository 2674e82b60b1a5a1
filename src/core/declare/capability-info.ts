import { toJson } from "../../base/json.ts";
import { pick } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import type { Annotations, CapabilityInfo } from "../../contract/kit.ts";
import type { Operation } from "./operation.ts";

type Prepared = Omit<Operation, "info">;

/** The manifest's entry for an operation. */
export function infoOf(name: string, operation: Prepared, uri: string | undefined): CapabilityInfo {
  const { kind, declared, type, view, chunk } = operation;
  const authored = toJson({
    ...pick(declared, ["intent", "tags", "examples", "scopes", "meta", "route", "group", "repair"]),
    positional: declared.positional || undefined,
    removes: declared.removes ? true : undefined,
    prefill:
      kind.target === "changed" && (declared.prefill ?? ["edit", "update"].includes(operation.local)) ||
      undefined,
    ...type && pick(type.hooks, ["heading", "columns"]),
    fields: type ? type.hooks.fields : declared.fields,
    from: declared.from && [declared.from].flat(),
    to: declared.to && [declared.to].flat(),
    confirms: declared.confirm ? true : undefined,
    ui: uri && { resource_uri: uri },
    idempotency_key: declared.idempotencyKey,
    parse_input_with_action: declared.parseInputWithAction,
    annotations: {
      ...annotationsOf(operation),
      ...toJson(declared.annotations ?? {}) as Annotations,
    },
  }) as Partial<CapabilityInfo>;
  return {
    name,
    title: declared.title,
    description: declared.description ?? declared.title,
    resource: type?.name ?? name,
    kind: kind.name,
    read_only: !kind.writes,
    input_schema: inputSchemaOf(operation),
    output_schema: { ...kind.outputSchema(view.schema), ...view.defs && { $defs: view.defs } },
    ...chunk && { chunk_schema: { ...chunk.schema, ...chunk.defs && { $defs: chunk.defs } } },
    ...authored,
  };
}

/** Every hint is given, since ChatGPT requires them. Where the kit can't know, it gives MCP's cautious default. */
function annotationsOf({ kind, declared, once }: Prepared): Annotations {
  if (!kind.writes && declared.annotations?.readOnlyHint !== false) {
    return { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true };
  }
  return {
    readOnlyHint: false,
    // False promises that the tool only adds, which is known of few.
    destructiveHint: !kind.onlyAdds || declared.intent === "destructive" || !!declared.confirm,
    idempotentHint: !!once || declared.idempotencyKey === "required",
    openWorldHint: true,
  };
}

function inputSchemaOf({ kind, declared, input, type }: Prepared): JsonSchema {
  const properties = {
    ...kind.target && { id: { type: "string", description: `The id of the ${type?.name}` } },
    ...input.json.properties,
    ...kind.target === "changed" && {
      if_version: {
        anyOf: [{ type: "string" }, { type: "number" }],
        description: "Refuse unless this is still its version",
      },
    },
    ...declared.idempotencyKey && {
      idempotency_key: { type: "string", description: "A new unique string; send the same one on a retry" },
    },
    ...declared.confirm && {
      confirm_token: {
        type: "string",
        description: "The token from this call's CONFIRMATION_REQUIRED",
      },
    },
  };
  const required = [
    ...kind.target ? ["id"] : [],
    ...input.json.required ?? [],
    ...declared.idempotencyKey === "required" ? ["idempotency_key"] : [],
  ];
  return { ...input.json, properties, ...required.length && { required } };
}
