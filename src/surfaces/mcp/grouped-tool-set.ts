import { requireArguments, unknownAction } from "../../contract/arguments.ts";
import { relabel } from "../../contract/describe.ts";
import { actionLabel } from "../../contract/outline.ts";
import { ChatKitError, mapErrorActions, unknownCapability } from "../../contract/error.ts";
import { type AuthInfo, type CapabilityInfo, type Kit, localName } from "../../contract/kit.ts";
import { type Action, mapActions, STATELESS } from "../../contract/wire.ts";
import { type Group, groupedAction, groupOf, groupsOf } from "../../contract/groups.ts";
import { helpOf, renderHelp } from "../../contract/help.ts";
import { groupInfo } from "./grouped-tool.ts";
import { flatToolSet, type ToolOutput, type ToolSet } from "./tool-set.ts";

/** One tool for each group of capabilities. Throws if the capabilities can't be grouped. */
export function groupedToolSet(kit: Kit): ToolSet {
  const flat = flatToolSet(kit);
  const groups = groupsOf(kit.list());
  const wholeGroups = new Map([...groups].map(([name, group]) => [name, groupInfo(name, group)]));

  function toolsOf(capabilities: CapabilityInfo[]): CapabilityInfo[] {
    const grouped = [...groupsOf(capabilities)].map(([name, group]) => {
      const isWhole = [...groups.get(name)?.keys() ?? []].join() === [...group.keys()].join();
      return isWhole ? wholeGroups.get(name)! : groupInfo(name, group);
    });
    return [...grouped, ...capabilities.filter((info) => !groupOf(info))];
  }

  const regroup = (action: Action): Action => groupedAction(kit, action);

  /** Returns the help, or throws for an unknown action. Both name only what this caller may see. */
  async function help(name: string, action: unknown, auth: AuthInfo | undefined): Promise<ToolOutput> {
    const visible = await kit.listFor(auth);
    const group = groupsOf(visible).get(name);
    if (!group) throw unknownCapability(name, toolsOf(visible).map((tool) => tool.name));
    if (actionName(action) !== "help") throw unknownAction(action, [...group.keys()]);
    const entries = helpOf({ list: () => [...group.values()] }).map((entry) => ({
      ...entry,
      name: `${name} action=${entry.action}`,
      examples: entry.examples.map((example) => ({ ...example, action: entry.action })),
    }));
    const data = { help: renderHelp(entries) };
    const at = new Date().toISOString();
    const envelope = { resource: name, id: null, state: STATELESS, data, allowed_next_actions: [], at };
    return { result: envelope, text: data.help };
  }

  const label = (capability: string): string => actionLabel(regroup({ capability, title: "", args: {} }));
  const tools = toolsOf(kit.list());
  return {
    list: () => tools,
    listFor: async (auth) => toolsOf(await kit.listFor(auth)),
    capabilityOf: (name, args) => groups.has(name) ? memberOf(groups.get(name), args?.action) : kit.get(name),
    asTool: regroup,
    async run(name, sent, auth, options): Promise<ToolOutput> {
      let target = name;
      let args = sent;
      if (groups.has(name) || !kit.get(name)) {
        const { action, ...input } = requireArguments(sent);
        const member = memberOf(groups.get(name), action);
        if (!member) return help(name, action, auth);
        target = member.name;
        args = member.parse_input_with_action ? { ...input, action: localName(member) } : input;
      }
      try {
        const { result, text } = await flat.run(target, args, auth, options);
        const regrouped = mapActions(result, (actions) => actions.map(regroup));
        return { capability: target, result: regrouped, text: relabel(text, label) };
      } catch (error) {
        throw ChatKitError.is(error) ? mapErrorActions(error, (actions) => actions.map(regroup)) : error;
      }
    },
  };
}

function actionName(action: unknown): string {
  return typeof action === "string" ? action.trim().toLowerCase().replaceAll("-", "_") : "";
}

/** The member that an action names. Messages give a capability's full name, so that is understood too. */
function memberOf(group: Group | undefined, action: unknown): CapabilityInfo | undefined {
  const name = actionName(action);
  return group?.get(name) ?? [...group?.values() ?? []].find((member) => member.name === name);
}
