import { resolveAction } from "../core/contract/card-manifest.ts";
import type { CapabilityInfo } from "../core/contract/kit.ts";
import { type Action, type CallResult, STATELESS } from "../core/contract/wire.ts";
import { environmentOf } from "./environment.ts";
import type { HistoryEntry } from "./history.ts";
import { isNamed, nameOf } from "./names.ts";
import { resultFields } from "./outcome.ts";
import type { Transport } from "./state.ts";
import { dataSchemaOf, usualOutputOf } from "./views.ts";

/** Finds the calls that show something again. None of them is ever a write. */
export interface Reads {
  capabilityOf(action: Action): CapabilityInfo | undefined;
  /** Whether an action may change something. Where that is unknown, it may. */
  isWrite(action: Action): boolean;
  /** Whether an action reads a record's history. */
  isHistory(action: Action): boolean;
  /** Whether an action's data is not the resource's view, as for a history. False where that is unknown. */
  hasOwnView(action: Action): boolean;
  /** Whether an entry shows a record or a list as a read of it would. */
  showsRecords(entry: HistoryEntry): boolean;
  /** A read of a resource, such as its `list`, named as the actions of the shown result are. */
  named(resource: string, action: string, args: Action["args"], shown: CallResult | undefined): Action;
  /** The wait for an entry's next change, where its resource has one. */
  waitFor(entry: HistoryEntry): Action | undefined;
  /** Whether a write may still be running, given its record as it is now. */
  mayStillRun(call: Action, record: CallResult): boolean;
  /** The read of a result, which `source` gave. */
  of(result: CallResult, source: Action | undefined): Action | undefined;
  /** The read of whatever a call was about. */
  about(call: Action): Action | undefined;
}

/** The reads of a transport. With no manifest they go by the names that every kit gives. */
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
        // No read gives a bulk call's answer again.
        return result.refused ? undefined : read(result.resource, "list", source?.args ?? {}, seen);
      }
      if (result.removed) return undefined;
      if (result.state !== STATELESS) return read(result.resource, "get", { id: result.id }, seen);
      return source && capabilityOf(source)?.read_only ? source : undefined;
    },
    about(call): Action | undefined {
      const { id } = call.args;
      const gets = transport.list().filter(({ kind }) => kind === "get");
      // Not every host names the tool, but a kit with one resource leaves no doubt.
      const info = call.capability ? capabilityOf(call) : gets.length === 1 ? gets[0] : undefined;
      if (info?.kind === "list") return call;
      const loads = /^(get|transition|query|history|wait)$/.test(info?.kind ?? "");
      return loads && id !== undefined ? read(info!.resource, "get", { id }, [call]) : undefined;
    },
  };
}
