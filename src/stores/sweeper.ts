/** How many expired rows one statement removes. */
export const SWEEP_ROWS = 500;

/**
 * How long an expired row with no answer is left alone. Its holder may only be slow, and can go on if nobody has taken
 * the entry. On PostgreSQL, the row of a free lock must also outlast the snapshots that are older than its last write.
 */
export const HOLD_GRACE_MS = 10 * 60_000;

/**
 * Deletes expired rows without a timer. Call the returned function after each new row. It deletes one batch in each
 * period. After a full batch it deletes another at the next call, so it keeps up with any rate of writes.
 */
export function createSweeper(periodMs: number, removeBatch: () => number | Promise<number>): () => void {
  let due = 0;

  async function sweep(): Promise<void> {
    due = Infinity;
    let removed = 0;
    try {
      removed = await removeBatch();
    } catch {
      // An expired row already counts as absent, so it can wait for the next batch.
    }
    due = removed < SWEEP_ROWS ? performance.now() + periodMs : 0;
  }

  return () => {
    if (performance.now() >= due) sweep();
  };
}
