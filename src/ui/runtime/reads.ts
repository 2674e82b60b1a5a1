import { resolveAction } from "../../contract/card-manifest.ts";
import type { CapabilityInfo } from "../../contract/kit.ts";
import { type Action, type CallResult, STATELESS } from "../../contract/wire.ts";
import { environmentOf } from "./environment.ts";
import type { StackEntry } from "./back-stack.ts";
import { isNamed, nameOf } from "./names.ts";
import { resultFields } from "./outcome.ts";
import type { Transport } from "./state.ts";
import { dataSchemaOf, usualOutputOf } from "./views.ts";

/** Builds the calls that read a record or a list again. None of these calls is ever a write. */
export interface Reads {
  capabilityOf(action: Action): CapabilityInfo | undefined;
  /** Whether an action may change something. True for an unknown action. */
  isWrite(action: Action): boolean;
  /** Whether an action reads a record's history. */
  isHistory(action: Action): boolean;
  /** Whether an action's data is not the resource's view, as with a history. False for an unknown action. */
  hasOwnView(action: Action): boolean;
  /** Whether an entry shows the usual view of a record or a list, which `get` or `list` can refresh. */
  showsRecords(entry: StackEntry): boolean;
  /** Builds a read such as a resource's `list`. It uses a grouped tool if the shown result's actions do. */
  named(resource: string, action: string, args: Action["args"], shown: CallResult | undefined): Action;
  /** Returns the action that waits for the entry's next change, if its resource has a `wait`. */
  waitFor(entry: StackEntry): Action | undefined;
  /** Whether an entry is a list of a resource that has a `wait`. */
  isLiveList(entry: StackEntry): boolean;
  /** Whether a write may still be running, given its record as it is now. */
  mayStillRun(call: Action, record: CallResult): boolean;
  /** Returns the read that fetches a result again. `source` is the call that returned the result. */
  of(result: CallResult, source: Action | undefined): Action | undefined;
  /** Returns the read of the record or the list that a call was about. */
  about(call: Action): Action | undefined;
}

/**
 * Creates the reads for a transport. Without a manifest, they rely on the standard names, such as
 * `order_get`.
 */
export function createReads(transport: Transport): Reads {
  const capabilityOf = (action: Action): CapabilityInfo | undefined =>
    resolveAction((name) => transport.list().find((info) => info.name === name), action);

  function read(
    resource: string,
    action: string,
    args: Action["args"],
    seen: (Action | undefined)[],
  ): Action {
    const grouped = seen.some((one) => one?.capability === resource) ||
      !seen.some((one) => one?.capability.startsWith(`${resource}_`)) &&
        environmentOf(transport).isGrouped?.();
    return grouped
      ? { capability: resource, title: "Open", args: { ...args, action } }
      : { capability: `${resource}_${action}`, title: "Open", args };
  }

  function isWrite(action: Action): boolean {
    const info = capabilityOf(action);
    return info ? !info.read_only : !["get", "list", "history"].some((name) => isNamed(action, name));
  }

  function isHistory(action: Action): boolean {
    const info = capabilityOf(action);
    return info ? info.kind === "history" : isNamed(action, "history");
  }

  return {
    capabilityOf,
    isWrite,
    isHistory,
    showsRecords: ({ envelope, ownView }) => !ownView && resultFields(envelope).state !== STATELESS,
    named(resource, action, args, shown): Action {
      const isGrouped = shown?.allowed_next_actions.some(({ capability }) => capability === shown.resource);
      return read(resource, action, args, isGrouped ? [{ capability: resource, title: "", args }] : []);
    },
    waitFor({ envelope, source }): Action | undefined {
      const { resource, id, stamp, removed } = resultFields(envelope);
      if (!stamp || removed) return undefined;
      return read(resource!, "wait", { id, since: stamp }, [source, ...envelope.allowed_next_actions]);
    },
    isLiveList: ({ envelope }) =>
      "items" in envelope && !envelope.refused &&
      (envelope.items.some(({ stamp }) => stamp) ||
        transport.list().some(({ kind, resource }) => kind === "wait" && resource === envelope.resource)),
    mayStillRun: (call, { allowed_next_actions: offered }) =>
      isWrite(call) && offered.some((action) => nameOf(action) === nameOf(call)),
    hasOwnView(action): boolean {
      const query = capabilityOf(action);
      if (isHistory(action)) return true;
      if (query?.kind !== "query" || !query.output_schema.type) return false;
      const usual = usualOutputOf(query.resource, transport.list());
      return !!usual &&
        JSON.stringify(dataSchemaOf(usual)) !== JSON.stringify(dataSchemaOf(query.output_schema));
    },
    of(result, source): Action | undefined {
      const seen = [source, ...result.allowed_next_actions];
      if ("items" in result) {
        // A bulk call's result can't be read again.
        return result.refused ? undefined : read(result.resource, "list", source?.args ?? {}, seen);
      }
      if (result.removed) return undefined;
      if (result.state !== STATELESS) return read(result.resource, "get", { id: result.id }, seen);
      return source && capabilityOf(source)?.read_only ? source : undefined;
    },
    about(call): Action | undefined {
      const { id } = call.args;
      const gets = transport.list().filter(({ kind }) => kind === "get");
      // Some chat apps don't name the tool. If the kit has only one resource, the call must be about that
      // resource.
      const info = call.capability ? capabilityOf(call) : gets.length === 1 ? gets[0] : undefined;
      if (info?.kind === "list") return call;
      const loads = /^(get|transition|query|history|wait)$/.test(info?.kind ?? "");
      return loads && id !== undefined ? read(info!.resource, "get", { id }, [call]) : undefined;
    },
  };
}
