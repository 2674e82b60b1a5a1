// Contract tests wait in real time, since a store's clock may be another machine's. A busy machine can then make a
// lease expire early, which must not count as the store's fault.

/** Longer than any case takes. */
export const LONG_MS = 60_000;

/** How a timed case ends if it does not throw. "too slow" means that it could not tell whether the store is right. */
export type TimedOutcome = "too slow" | void;

/** Runs a timed case with a short lease, and again with longer leases for as long as it is too slow. */
export async function runTimed(
  test: (leaseMs: number) => Promise<TimedOutcome>,
  whenAlwaysTooSlow: string,
): Promise<void> {
  for (let leaseMs = 200; leaseMs <= 3200; leaseMs *= 2) {
    if (await test(leaseMs) !== "too slow") return;
  }
  throw new Error(whenAlwaysTooSlow);
}

/** Whether a lease that began at `since` may be over. */
export function mayHaveExpired(leaseMs: number, since: number): boolean {
  return performance.now() - since > leaseMs * 0.95;
}

/** Runs checks that are valid only if they all finish within one lease. */
export async function withinOneLease(leaseMs: number, checks: () => Promise<void>): Promise<TimedOutcome> {
  const since = performance.now();
  try {
    await checks();
  } catch (error) {
    if (mayHaveExpired(leaseMs, since)) return "too slow";
    throw error;
  }
}
