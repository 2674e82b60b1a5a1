/** How many calls are under way at once. */
export const LANES = 8;

/**
 * Makes `run({ ms } | { calls })`, which keeps `call(n)` busy for so long or so often, and resolves to how
 * many calls it made. No `n` is used twice.
 */
export function loadOf(call) {
  let next = 0;
  return async ({ ms = Infinity, calls = Infinity }) => {
    const first = next;
    const deadline = performance.now() + ms;
    async function lane() {
      while (next - first < calls && performance.now() < deadline) {
        await call(next++);
      }
    }
    await Promise.all(Array.from({ length: LANES }, lane));
    return next - first;
  };
}
