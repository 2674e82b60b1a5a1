/** Returns a number from 0 up to 1, as `Math.random` does. */
export type Random = () => number;

/** A source of numbers that depend only on the seed. It counts in steps of the golden ratio, and mixes the bits. */
export function seeded(seed: number): Random {
  let count = Math.imul(seed, 0x85ebca6b);
  return () => {
    let bits = count = count + 0x9e3779b9 | 0;
    bits = Math.imul(bits ^ bits >>> 16, 0x85ebca6b);
    bits = Math.imul(bits ^ bits >>> 13, 0xc2b2ae35);
    return ((bits ^ bits >>> 16) >>> 0) / 2 ** 32;
  };
}

/** One of some choices, or undefined if there is none. */
export function oneOf<T>(random: Random, choices: readonly T[]): T {
  return choices[Math.floor(random() * choices.length)];
}

/** One of some choices, each as likely as its weight says. */
export function weighted<T>(
  random: Random,
  choices: readonly T[],
  weightOf: (choice: T) => number,
): T | undefined {
  let left = random() * choices.reduce((sum, choice) => sum + weightOf(choice), 0);
  return choices.find((choice) => (left -= weightOf(choice)) < 0);
}
