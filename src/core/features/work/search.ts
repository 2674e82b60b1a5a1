import type { Scheduler, TakenWakeUp } from "../../storage/scheduler.ts";

/** A wake-up is given its time before its write commits, so it may appear this much later. */
const COMMIT_MS = 2000;

/** The longest time between two searches from the start, which find what has appeared even later. */
const MAX_GAP_MS = 5000;

/** The latest search that skipped some groups. */
interface Search {
  skipped: string[];
  /** The time up to which it has taken all other wake-ups. */
  since: number;
  /** When a search must begin at the start again. */
  until: number;
}

/**
 * Makes the function that takes due wake-ups, except those of some groups. A database must read past the whole
 * backlog of those groups, so a search goes on from where an earlier one ended. Searches from the start get a twentieth
 * of the time.
 */
export function createSearch(
  scheduler: Scheduler,
): (limit: number, skipped: string[]) => Promise<TakenWakeUp[]> {
  let searches: Search[] = [];

  return async (limit, skipped) => {
    const began = Date.now();
    if (!skipped.length) return await scheduler.take(limit, began, skipped);

    // A search that skipped no group but these has seen all that this one could find before its end.
    const furthest = searches
      .filter((search) => began < search.until && search.skipped.every((group) => skipped.includes(group)))
      .sort((a, b) => a.since - b.since).at(-1);
    const taken = await scheduler.take(limit, began, skipped, furthest?.since);
    searches = searches.filter((search) =>
      began < search.until && String(search.skipped) !== String(skipped)
    );
    searches.push({
      skipped,
      since: Math.min(began - COMMIT_MS, taken[limit - 1]?.at ?? Infinity),
      until: furthest?.until ?? began + Math.min(20 * (Date.now() - began), MAX_GAP_MS),
    });
    return taken;
  };
}
