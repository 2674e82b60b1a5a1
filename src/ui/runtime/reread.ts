import { markGone, nextPageOf, pushResult, type StackEntry, withFresh } from "./back-stack.ts";
import { readOutcomeOf, type Refusal } from "./outcome.ts";
import type { Reads } from "./reads.ts";
import type { Transport } from "./state.ts";

/**
 * The result of reading an entry again. After a failure, `entry` is the old entry, marked as gone if it was
 * not found.
 */
export interface Reread {
  entry: StackEntry;
  error?: Refusal;
}

/** Reads an entry again. A list gets as many pages as it had. */
export async function reread(transport: Transport, reads: Reads, entry: StackEntry): Promise<Reread> {
  const read = reads.of(entry.envelope, entry.source);
  if (!read) return { entry };
  const { result, error } = await readOutcomeOf(transport, read);
  if (error) return { entry: error.code === "NOT_FOUND" ? markGone(entry) : entry, error };

  let fresh = withFresh(entry, result, read);
  for (let pages = 1, next; pages < (entry.pages ?? 1) && (next = nextPageOf(fresh.envelope)); pages++) {
    const page = await readOutcomeOf(transport, next);
    if (page.error) return { entry, error: page.error };
    fresh = pushResult(fresh, page.result, next);
  }
  return { entry: fresh };
}
