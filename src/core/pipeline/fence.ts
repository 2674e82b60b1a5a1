import { type Stopwatch, stopwatch } from "../../base/timers.ts";
import type { Call } from "../call/call.ts";
import { type Holds, leaseLost } from "../call/holds.ts";
import { KEY_LIFETIME_MS } from "../storage/ledger.ts";

/** A call's key and locks while a transaction holds them. Nobody can take them until it ends. */
export interface Fence {
  /** The error that ended the transaction's connection, if one has. */
  cutOffBy?: unknown;
  /** Stores the key's answer, and releases the locks or starts their leases again. It all commits with the write. */
  prepareCommit(answer: string | undefined, releasesLocks: boolean): Promise<void>;
  /** Hands the entries back to their leases, once the transaction has ended. */
  leave(committed: boolean): void;
}

/**
 * Checks inside a transaction that a call still holds its key and locks. Returns undefined if the ledger
 * can't join it.
 */
export async function enterFence(
  { runtime }: Call,
  holds: Holds,
  connection: unknown,
): Promise<Fence | undefined> {
  const joined = connection ? runtime.queue.ledger.within?.(connection) : undefined;
  if (!joined) return undefined;
  const { key, all } = holds;
  const locks = [...holds.locks.values()];
  let prepared: { age: Stopwatch; isAnswered: boolean; areReleased: boolean } | undefined;
  let hasLeft = false;

  const fence: Fence = {
    async prepareCommit(answer, release): Promise<void> {
      const age = stopwatch();
      const stored = key && answer !== undefined
        ? { ...key.entry, answer, ttlMs: KEY_LIFETIME_MS }
        : undefined;
      const areReleased = await joined.finish({
        key: stored,
        locks: locks.map(({ entry }) => entry),
        release,
      });
      prepared = { age, isAnswered: !!stored, areReleased };
    },
    leave(committed): void {
      if (hasLeft) return;
      hasLeft = true;
      joined.close?.();
      const done = committed ? prepared : undefined;
      for (const hold of all) {
        if (hold === key ? done?.isAnswered : done?.areReleased) hold.markEnded();
        else hold.resume(done?.age);
      }
    },
  };

  const entries = all.map((hold) => ({ ...hold.entry, mayBeLost: !hold.isHeld() }));
  // A renewal from another connection would make the transaction fail, at any level above READ COMMITTED.
  for (const hold of all) hold.pause();
  try {
    if (await joined.hold(entries, (error) => holds.break(fence.cutOffBy ??= error))) return fence;
    holds.break(new Error("The lease on a lock or an idempotency key was lost before its transaction began"));
    throw leaseLost();
  } catch (error) {
    fence.leave(false);
    throw fence.cutOffBy ? leaseLost() : error;
  }
}
