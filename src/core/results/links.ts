import { valuesAtPath } from "../../schema/field-paths.ts";
import type { Caller, LinkRules, Reference } from "../call/call.ts";
import { asName } from "../call/identity.ts";
import { argumentOf, typedArguments } from "../../contract/text-arguments.ts";
import type { Envelope, Link } from "../../contract/wire.ts";
import { mistake } from "../declare/mistakes.ts";
import type { Operation } from "../declare/operation.ts";
import { actionFor, isOpenTo } from "./next-actions.ts";

/** How many records one field links to, where it is inside a list. */
const MAX_LINKS = 100;

/** Works out the links of each capability that has any. Throws on a reference to a resource that is not there. */
export function prepareLinks(operations: ReadonlyMap<string, Operation>): Map<string, LinkRules> {
  const all = [...operations.values()];
  const gets = new Map(all.filter(({ info }) => info.kind === "get").map((get) => [get.info.resource, get]));

  const referencesOf = ({ info }: Operation): Reference[] =>
    Object.entries(info.fields ?? {}).flatMap(([field, { references }]) => {
      if (references === undefined) return [];
      const follow = gets.get(references);
      if (follow) return { field, follow };
      const known = [...gets.keys()].join(", ");
      throw mistake(
        info.resource,
        `the field "${field}" references "${references}", which is not one of the kit's resources: ${known}`,
      );
    });

  const incoming = new Map<string, Reference[]>();
  for (const list of all.filter(({ info }) => info.kind === "list")) {
    for (const { field, follow: { info: { resource } } } of referencesOf(list)) {
      if (!Object.hasOwn(list.input.json.properties ?? {}, field)) continue;
      incoming.set(resource, [...incoming.get(resource) ?? [], { field, follow: list }]);
    }
  }

  const rules = new Map<string, LinkRules>();
  for (const operation of all) {
    const own = {
      outgoing: referencesOf(operation),
      incoming: operation.type && incoming.get(operation.type.name) || [],
    };
    if (own.outgoing.length || own.incoming.length) rules.set(operation.info.name, own);
  }
  return rules;
}

/** The links of an envelope that this caller may follow. They are made from its `data`, and load nothing. */
export function linksOf(
  caller: Caller,
  { outgoing, incoming }: LinkRules,
  { id, data }: Envelope,
  ignoreThrows: boolean,
): Link[] {
  const isOpen = ({ follow }: Reference): boolean => isOpenTo(caller, follow, ignoreThrows);
  const toRecords = outgoing.filter(isOpen).flatMap(({ field, follow }) => {
    const ids = new Set(valuesAtPath(data, field.split(".")).flatMap((value) => asName(value) ?? []));
    return [...ids].slice(0, MAX_LINKS).map((id) => ({ ...actionFor(follow, { id }), field }));
  });
  const toLists = incoming.filter(isOpen).map(({ field, follow }) => {
    // An id is text, where the list may want a number or a list of ids.
    const filter = { [field]: argumentOf([id], follow.input.json.properties?.[field]) };
    return { ...actionFor(follow, typedArguments(filter, { ...follow.info, repair: false })), field };
  });
  return [...toRecords, ...toLists];
}
