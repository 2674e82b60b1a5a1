import { type CapabilityInfo, type Kit, localName } from "../core/contract/kit.ts";
import { localRuntime } from "./local-kit.ts";
import type { DrawnLifecycle, DrawnMove } from "./wire.ts";

/** Each resource's states and moves. A remote kit's manifest lacks the moves that no caller can make. */
export function lifecyclesOf(kit: Kit): DrawnLifecycle[] {
  const runtime = localRuntime(kit);
  const served = kit.list();
  const declared = runtime ? [...runtime.operations.values()].map(({ info }) => info) : served;

  return served.filter(({ kind }) => kind === "get").map(({ resource, output_schema }) => {
    const transitions = declared.filter((info) => info.resource === resource && info.kind === "transition")
      .map((info) => moveOf(info, kit));
    const lifecycle = runtime?.types.get(resource)?.lifecycle.definition;
    // A lifecycle also has the moves that a worker of the author's own makes.
    const others = (lifecycle?.transitions ?? [])
      .filter(({ name }) => !transitions.some((move) => move.name === name))
      .map(({ name, from, to }) => ({ name, from: [from].flat(), to: [to].flat() }));
    const moves = [...transitions, ...others];
    const states = lifecycle
      ? [lifecycle.initial, ...lifecycle.states]
      : (output_schema.properties?.state?.enum ?? []).map(String);
    return {
      resource,
      states: [...new Set([...states, ...moves.flatMap(({ from, to }) => [...from, ...to])])],
      moves,
    };
  });
}

function moveOf(info: CapabilityInfo, kit: Kit): DrawnMove {
  const { name, from = [], to = [], removes } = info;
  return { name: localName(info), capability: kit.get(name)?.name, from, to, removes };
}
