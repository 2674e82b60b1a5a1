import type { CapabilityInfo } from "../../../../contract/kit.ts";
import type { Action } from "../../../../contract/wire.ts";

/** The actions that need no record: lists, creates that no list offers, and stateless capabilities. */
export function startsOf(known: CapabilityInfo[]): Action[] {
  const lists = known.filter(({ kind }) => kind === "list");
  const others = known.filter(({ kind, resource }) =>
    kind === "stateless" || kind === "create" && !lists.some((list) => list.resource === resource)
  );
  return [...lists, ...others].map(({ name, title }) => ({ capability: name, title, args: {} }));
}
