import { MAX_BULK } from "./kit.ts";
import type { Envelope } from "./wire.ts";

/** The ids that a page offers to a bulk capability: those of its first rows that offer the transition itself. */
export function bulkIdsOf(bulk: string, items: Envelope[]): string[] {
  return items.filter((item) =>
    item.allowed_next_actions.some(({ capability }) => `${capability}_many` === bulk)
  )
    .slice(0, MAX_BULK).map(({ id }) => id!);
}
