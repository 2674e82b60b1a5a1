import { type Annotations, type CapabilityInfo, descriptionOf, KIT_ARGUMENTS } from "../../contract/kit.ts";
import type { Group } from "../../contract/groups.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { union } from "../../schema/structure.ts";

// The members' own output schemas would undo most of what grouping saves.
const ENVELOPE = { type: "object", required: ["resource", "allowed_next_actions"] };

/** Describes a grouped tool in the same form as a single capability. */
export interface GroupInfo extends CapabilityInfo {
  /** Every scope that some member needs. These are not in `scopes`, because no single call needs them all. */
  member_scopes?: string[];
}

/** Describes a group as one tool, whose input is a flat object with an `action` and every member's fields. */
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

/** Every member's fields. If two members give one field different schemas, the field accepts either. */
function mergedFields(members: CapabilityInfo[]): Record<string, JsonSchema> {
  const uses = new Map<string, Map<string, JsonSchema>>();
  const fields = members.flatMap(({ input_schema }) => Object.entries(input_schema.properties ?? {}));
  for (const [field, schema] of fields) {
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
