import { resolveAction } from "./card-manifest.ts";
import type { CapabilityInfo, Kit } from "./kit.ts";
import type { Action, Envelope } from "./wire.ts";

/** A resource whose records may be tasks. */
export interface Job {
  /** The capability that reads a record. */
  get: string;
  /** The capability that cancels a record's work. */
  cancel: string | undefined;
  /** What a record's state means for its task. */
  statusOf(state: string): "working" | "cancelled" | "completed";
}

/** What a kit's manifest says about its long jobs. */
export interface Jobs {
  /** The job of a resource that has working states. */
  of(resource: string): Job | undefined;
  /** Whether a capability is a write that can put its record in a working state. */
  mayStart(capability: CapabilityInfo): boolean;
}

/** The long jobs among these capabilities, or undefined if there are none. */
export function jobsOf(capabilities: CapabilityInfo[]): Jobs | undefined {
  const jobs = new Map<string, Job>();
  for (const { name, resource, working } of capabilities) {
    if (!working) continue;
    const cancelledStates = capabilities.find((info) => info.name === working.cancel)?.to ?? [];
    jobs.set(resource, {
      get: name,
      cancel: working.cancel,
      statusOf: (state) =>
        working.states.includes(state)
          ? "working"
          : cancelledStates.includes(state)
          ? "cancelled"
          : "completed",
    });
  }
  if (!jobs.size) return undefined;

  return {
    of: (resource) => jobs.get(resource),
    mayStart({ resource, kind, to = [] }): boolean {
      const job = jobs.get(resource);
      if (!job) return false;
      return kind === "create" ||
        kind === "transition" && to.some((state) => job.statusOf(state) === "working");
    },
  };
}

/** The wait that a record offers. It has one while it is in a working state, if its caller may read it. */
export function waitActionOf(kit: Pick<Kit, "get">, record: Envelope): Action | undefined {
  return record.allowed_next_actions.find((action) =>
    resolveAction((name) => kit.get(name), action)?.kind === "wait"
  );
}
