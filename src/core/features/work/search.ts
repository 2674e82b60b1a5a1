import type { Scheduler, TakenWakeUp } from "../../storage/scheduler.ts";

/** A wake-up is given its time before its write commits, so it may appear this much later. */
const COMMIT_MS = 2000;

/** The longest time between two searches from the start, which find what has appeared even later. */
const MAX_GAP_MS = 5000;

/**
 * Makes the function that takes due wake-ups, except those of some groups. A database must read past the whole
 * backlog of those groups, so a search goes on from where the last one ended. Searches from the start get a twentieth
 * of the time.
 */
export function createSearch(
  scheduler: Scheduler,
): (limit: number, skipped: string[]) => Promise<TakenWakeUp[]> {
  let last = { groups: "", since: 0, until: 0 };

  return async (limit, skipped) => {
    const [began, groups] = [Date.now(), String(skipped)];
    if (!skipped.length) return await scheduler.take(limit, began, skipped);

    const known = last.groups === groups && began < last.until ? last : undefined;
    const taken = await scheduler.take(limit, began, skipped, known?.since);
    last = {
      groups,
      since: Math.min(began - COMMIT_MS, taken[limit - 1]?.at ?? Infinity),
      until: known?.until ?? began + Math.min(20 * (Date.now() - began), MAX_GAP_MS),
    };
    return taken;
  };
}
