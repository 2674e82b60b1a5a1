/** A delay that `setTimeout` can keep. One that is longer, or Infinity, would fire at once. */
export function timerDelay(ms: number): number {
  return Math.min(ms, 2 ** 31 - 1);
}
