import { type Annotations, type CapabilityInfo, descriptionOf, KIT_ARGUMENTS } from "../core/contract/kit.ts";
import type { Group } from "../core/inspect/groups.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { union } from "../schema/structure.ts";

// The members' own output schemas would undo most of what grouping saves.
const ENVELOPE = { type: "object", required: ["resource", "allowed_next_actions"] };

/** A group's capability. */
export interface GroupInfo extends CapabilityInfo {
  /** Every scope that some member needs. They are not its `scopes`, since no one call needs them all. */
  member_scopes?: string[];
}

/** One capability that stands for a group: a flat object of every member's fields, and an `action`. */
export function groupInfo(name: string, group: Group): GroupInfo {
  const members = [...group.values()];
  const title = name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
  const { ui } = group.get("get") ?? members.find((member) => member.ui) ?? {};
  return {
    name,
    title,
    description: [
      "Set `action`, and the arguments that it takes (? is optional):",
      ...[...group].map(([action, info]) => `${action}(${signature(info)}): ${descriptionOf(info)}`),
      "help(): Each action's exact schema.",
    ].join("\n"),
    resource: name,
    input_schema: {
      type: "object",
      properties: { action: { type: "string", enum: [...group.keys(), "help"] }, ...mergedFields(members) },
      required: ["action"],
    },
    output_schema: ENVELOPE,
    annotations: mostCautious(members.map(({ annotations }) => annotations ?? {})),
    member_scopes: [...new Set(members.flatMap(({ scopes }) => scopes ?? []))],
    ...ui && { ui },
  };
}

function signature({ input_schema: { properties = {}, required = [] } }: CapabilityInfo): string {
  return Object.keys(properties)
    .filter((field) => field !== "action" && (required.includes(field) || !KIT_ARGUMENTS.includes(field)))
    .map((field) => required.includes(field) ? field : `${field}?`)
    .join(", ");
}

/** Every member's fields. Where two mean different things by one name, the field takes either. */
function mergedFields(members: CapabilityInfo[]): Record<string, JsonSchema> {
  const uses = new Map<string, Map<string, JsonSchema>>();
  for (
    const [field, schema] of members.flatMap(({ input_schema }) =>
      Object.entries(input_schema.properties ?? {})
    )
  ) {
    if (field !== "action") {
      uses.set(field, (uses.get(field) ?? new Map()).set(JSON.stringify(schema), schema));
    }
  }
  return Object.fromEntries([...uses].map(([field, schemas]) => {
    const [first, ...others] = schemas.values();
    // One action's default must not be filled in for another.
    const alternatives = [first, ...others].flatMap(({ default: _, ...schema }): JsonSchema[] => [
      ...(schema as JsonSchema).anyOf ?? [schema],
    ]);
    return [field, others.length ? union(alternatives) : first];
  }));
}

/** Where a member gives no hint, MCP's default is the cautious one. */
function mostCautious(hints: Annotations[]): Annotations {
  const writes = hints.filter((hint) => !hint.readOnlyHint);
  return {
    readOnlyHint: writes.length === 0,
    destructiveHint: writes.some((hint) => hint.destructiveHint !== false),
    idempotentHint: writes.every((hint) => hint.idempotentHint),
    openWorldHint: hints.some((hint) => hint.openWorldHint !== false),
  };
}
