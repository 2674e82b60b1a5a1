import { resolveAction } from "../core/contract/card-manifest.ts";
import type { CapabilityInfo } from "../core/contract/kit.ts";
import { type Action, type CallResult, STATELESS } from "../core/contract/wire.ts";
import { environmentOf } from "./environment.ts";
import type { Transport } from "./state.ts";
import { dataSchemaOf, usualOutputOf } from "./views.ts";

/** Finds the calls that show something again. None of them is ever a write. */
export interface Reads {
  capabilityOf(action: Action): CapabilityInfo | undefined;
  /** Whether an action is a query whose data is not the resource's view. False where that is unknown. */
  hasOwnView(action: Action): boolean;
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

  return {
    capabilityOf,
    hasOwnView(action): boolean {
      const query = capabilityOf(action);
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
