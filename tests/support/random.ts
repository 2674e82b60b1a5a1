/** A seeded source of random choices (xorshift32), so that a failure can be run again. */
export function seeded(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  function next() {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  }
  const int = (below: number) => Math.floor(next() * below);
  return {
    int,
    chance: (probability: number) => next() < probability,
    pick: <T>(choices: readonly T[]) => choices[int(choices.length)],
    times: <T>(count: number, make: (index: number) => T) =>
      Array.from({ length: count }, (_, index) => make(index)),
  };
}

export type Random = ReturnType<typeof seeded>;
