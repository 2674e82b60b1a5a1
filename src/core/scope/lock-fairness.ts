/** The longest time between two polls for an entry that another process holds. */
export const MAX_POLL_MS = 30;

/** A gap that a waiter in another process is sure to poll in. */
const GAP_MS = MAX_POLL_MS + 10;

/** How long this process may hold one lock, call after call, before it leaves such a gap. */
const MAX_STREAK_MS = 250;

/** How many locks are remembered. One that is in heavy use is always among the latest. */
const MAX_LOCKS = 1000;

/**
 * Gives other processes a turn at a busy lock. They only poll, while a waiter in this process asks the moment
 * that the lock is free, so without a gap now and then they would never get it.
 */
export class LockFairness {
  readonly #streaks = new Map<string, { began: number; released: number }>();

  /** How long to wait before asking for a lock. */
  delayFor(name: string): number {
    const streak = this.#streaks.get(name);
    if (!streak || streak.released - streak.began < MAX_STREAK_MS) return 0;
    this.#streaks.delete(name);
    return streak.released + GAP_MS - performance.now();
  }

  /** Notes that a lock, which was asked for at the time `asked`, has just been released. */
  released(name: string, asked: number): void {
    const streaks = this.#streaks;
    const last = streaks.get(name);
    streaks.delete(name);
    const began = last && asked - last.released < GAP_MS ? last.began : asked;
    streaks.set(name, { began, released: performance.now() });
    if (streaks.size > MAX_LOCKS) streaks.delete(streaks.keys().next().value!);
  }
}
