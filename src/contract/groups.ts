import type { JsonSchema } from "../schema/json-schema.ts";
import { type CapabilityInfo, type Kit, localName } from "./kit.ts";
import type { Action } from "./wire.ts";

/** The capabilities that one grouped tool stands for, by action. */
export type Group = Map<string, CapabilityInfo>;

/** The exact schema of one grouped tool's arguments. */
export interface DiscoverySchema {
  /** The group's name. */
  name: string;
  /** Its actions, sorted. */
  actions: string[];
  /** One alternative for each action, told apart by `action`. */
  schema: JsonSchema;
}

/** The grouped tool that a capability belongs to. A stateless one with no `group` stays a tool of its own. */
export function groupOf({ name, resource, group }: CapabilityInfo): string | undefined {
  return group ?? (resource === name ? undefined : resource);
}

/** An action as the call of its grouped tool, if it has one. */
export function groupedAction(kit: Kit, action: Action): Action {
  const info = kit.get(action.capability);
  const capability = info && groupOf(info);
  return capability ? { ...action, capability, args: { ...action.args, action: localName(info) } } : action;
}

/** Sorts capabilities into groups. Throws where they can't be served as grouped tools. */
export function groupsOf(capabilities: CapabilityInfo[]): Map<string, Group> {
  const groups = new Map<string, Group>();
  const ungrouped = new Set(capabilities.filter((info) => !groupOf(info)).map(({ name }) => name));
  for (const info of capabilities) {
    const name = groupOf(info);
    if (!name) continue;
    const group: Group = groups.get(name) ?? new Map();
    const action = localName(info);
    const fault = ungrouped.has(name)
      ? `another tool is already named "${name}"; rename one`
      : group.has(action) || action === "help"
      ? `"${name}" already has an action named "${action}"; rename it`
      : info.input_schema.properties?.action && !info.parse_input_with_action
      ? 'its input declares "action"; rename the field, or set parseInputWithAction: true'
      : undefined;
    if (fault) throw new TypeError(`Cannot group "${info.name}": ${fault}`);
    groups.set(name, group.set(action, info));
  }
  return groups;
}

/** Orders by name, in the same way in every locale. */
export function byName(a: { name: string }, b: { name: string }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}

/** The exact schema of each grouped tool, sorted by name. Throws where two would share a name. */
export function discoverySchemasOf(kit: Kit): DiscoverySchema[] {
  return [...groupsOf(kit.list())].map(([name, group]) => {
    const actions = [...group.keys()].sort();
    const oneOf = actions.map((action) => {
      const { title, description, input_schema: input } = group.get(action)!;
      const properties = { ...input.properties, action: { type: "string", const: action } };
      return {
        ...input,
        title,
        description,
        properties,
        required: [...new Set(["action", ...input.required ?? []])],
      };
    });
    return { name, actions, schema: { type: "object", oneOf } };
  }).sort(byName);
}
