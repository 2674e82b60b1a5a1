import { isObject } from "../base/objects.ts";
import { clip } from "../base/text.ts";

/** One promise of a store's interface, as a test for any runner. */
export interface ContractCase {
  /** What is promised. */
  name: string;
  /** Rejects, saying what it found, if the store breaks the promise. */
  run(): Promise<void>;
}

/** Text that databases and drivers tend to refuse or change. */
export const AWKWARD_TEXT = `'"\\ $1 ? % \0 é 支払 💸 \ud800`;

/** Makes the check that throws unless a store answered as it must. The order of an object's keys does not count. */
export function checkFor(store: string): (what: string, actual: unknown, expected: unknown) => void {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return (what, actual, expected) => {
    const [wanted, found] = [expected, actual].map((value) => `${JSON.stringify(value, sorted)}`);
    if (found === wanted) return;
    throw new Error(
      `The ${store} breaks its contract: ${what}: expected ${clip(wanted, 300)}, received ${
        clip(found, 300)
      }`,
    );
  };
}
