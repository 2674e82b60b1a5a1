import { isObject } from "../base/objects.ts";

/** One test of a store's contract, for any test runner. */
export interface ContractCase {
  /** The behaviour that the store must have. */
  name: string;
  /** Runs the test. If the store fails it, this rejects with what was expected and what was received. */
  run(): Promise<void>;
}

/** Text that databases and drivers tend to refuse or change. */
export const AWKWARD_TEXT = `'"\\ $1 ? % \0 é 支払 💸 \ud800`;

/** Makes an assertion that compares a store's result with the expected one. It ignores the order of keys. */
export function checkFor(store: string): (what: string, actual: unknown, expected: unknown) => void {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return (what, actual, expected) => {
    const [wanted, found] = [expected, actual].map((value) => `${JSON.stringify(value, sorted)}`);
    if (found === wanted) return;
    throw new Error(
      `The ${store} breaks its contract: ${what}: expected ${shorten(wanted)}, received ${shorten(found)}`,
    );
  };
}

/** Two long texts may differ only near the end, so the message gives their lengths. */
function shorten(text: string): string {
  return text.length > 300 ? `${text.slice(0, 300)}… (${text.length} characters)` : text;
}
