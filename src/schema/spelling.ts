function fold(name: string): string {
  return name.toLowerCase().replace(/[_-]/g, "");
}

/** How many insertions, deletions, changes and swaps of neighbours turn one word into the other. */
function distance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, column) => column)];
  for (let i = 1; i <= a.length; i++) {
    const row = rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(
        rows[i - 1][j] + 1,
        row[j - 1] + 1,
        rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]),
      );
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (swapped) row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
    }
  }
  return rows[a.length][b.length];
}

/** Whether two different words are one insertion, deletion, change or swap of neighbours apart. */
function isOneEditApart(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  let start = 0;
  while (a[start] === b[start]) start++;
  let [endA, endB] = [a.length, b.length];
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) [endA, endB] = [endA - 1, endB - 1];
  if (endA - start <= 1 && endB - start <= 1) return true;
  return endA === endB && endA - start === 2 && a[start] === b[start + 1] && a[start + 1] === b[start];
}

function isAlike(foldedKey: string, foldedName: string): boolean {
  return foldedKey === foldedName ||
    Math.max(foldedKey.length, foldedName.length) >= 5 && isOneEditApart(foldedKey, foldedName);
}

/** Whether `key` differs from `name` only in case, `_` or `-`, or, from five letters up, by one edit. */
export function misspells(key: string, name: string): boolean {
  return key.length <= 2 * name.length + 2 && isAlike(fold(key), fold(name));
}

/** Returns the names that a key misspells. */
export type Speller = (key: string) => string[];

/** Prepares `misspells` for many keys against the same names. */
export function createSpeller(names: readonly string[]): Speller {
  const folded = names.map(fold);
  return (key) => {
    const foldedKey = fold(key);
    return names.filter((_, index) => isAlike(foldedKey, folded[index]));
  };
}

/** The name that is closest to `wanted`, if any is close enough to be what was meant. */
export function nearest(wanted: string, names: string[]): string | undefined {
  if (wanted.length > 128) return undefined;
  const words = (name: string): string => name.toLowerCase().split(/[_-]/).sort().join();
  let best: string | undefined;
  let least = Math.max(3, wanted.length / 2);
  for (const name of names) {
    const apart = words(name) === words(wanted) ? 0 : distance(fold(wanted), fold(name));
    if (apart < least) [best, least] = [name, apart];
  }
  return best;
}
