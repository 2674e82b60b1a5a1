import { type CapabilityInfo, type Kit, localName } from "../../contract/kit.ts";
import { localRuntime } from "./local-kit.ts";
import type { DrawnLifecycle, DrawnTransition } from "./wire.ts";

/**
 * Returns each resource's states and transitions. A remote kit's manifest does not have the internal
 * transitions.
 */
export function lifecyclesOf(kit: Kit): DrawnLifecycle[] {
  const runtime = localRuntime(kit);
  const served = kit.list();
  const declared = runtime ? [...runtime.operations.values()].map(({ info }) => info) : served;

  return served.filter(({ kind }) => kind === "get").map(({ resource, states: named = [] }) => {
    const ofKit = declared.filter((info) => info.resource === resource && info.kind === "transition")
      .map((info) => transitionOf(info, kit));
    const lifecycle = runtime?.types.get(resource)?.lifecycle.definition;
    // A lifecycle also lists the transitions that the author's own code runs outside the kit.
    const others = (lifecycle?.transitions ?? [])
      .filter(({ name }) => !ofKit.some((transition) => transition.name === name))
      .map(({ name, from, to }) => ({ name, from: [from].flat(), to: [to].flat() }));
    const transitions = [...ofKit, ...others];
    const states = lifecycle ? [lifecycle.initial, ...lifecycle.states] : named;
    return {
      resource,
      states: [...new Set([...states, ...transitions.flatMap(({ from, to }) => [...from, ...to])])],
      transitions,
    };
  });
}

function transitionOf(info: CapabilityInfo, kit: Kit): DrawnTransition {
  const { name, from = [], to = [], removes } = info;
  return { name: localName(info), capability: kit.get(name)?.name, from, to, removes };
}
