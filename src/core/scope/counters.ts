import type { Awaitable } from "../../base/awaitable.ts";
import type { Counter } from "../storage/ledger.ts";
import { Restart } from "./restart.ts";

/** Reads counters from the ledger. */
export type ReadCounters = (names: string[]) => Awaitable<number[]>;

/** The ledger's counters, as one attempt at a write sees and changes them. The write's locks and key protect them. */
export class Counters {
  /** The stored values that have been read. */
  readonly #stored: Map<string, number>;
  readonly #read: ReadCounters;
  readonly #canReadNow: boolean;
  readonly #added = new Map<string, number>();
  readonly #addedAnyway = new Set<string>();

  /** `canReadNow` is false where the ledger may need the very connection that the attempt's transaction has. */
  constructor(stored: Map<string, number>, read: ReadCounters, canReadNow: boolean) {
    this.#stored = stored;
    this.#read = read;
    this.#canReadNow = canReadNow;
  }

  /**
   * Reads counters, with what this attempt has added so far. If they can't be read now, the function that it returns
   * ends the attempt, and the next attempt has them.
   */
  async read(names: string[]): Promise<() => number[]> {
    const missing = names.filter((name) => !this.#stored.has(name));
    if (missing.length && !this.#canReadNow) {
      return () => {
        throw new Restart(() => this.load(missing));
      };
    }
    if (missing.length) await this.load(missing);
    const values = names.map((name) => this.#stored.get(name)! + (this.#added.get(name) ?? 0));
    return () => values;
  }

  /** Reads those of these counters that have not been read. */
  async load(names: string[], read: ReadCounters = this.#read): Promise<void> {
    const missing = names.filter((name) => !this.#stored.has(name));
    const values = missing.length ? await read(missing) : [];
    missing.forEach((name, index) => this.#stored.set(name, values[index]));
  }

  /** Adds one to a counter, if the write is made. */
  add(name: string): void {
    this.#added.set(name, (this.#added.get(name) ?? 0) + 1);
  }

  /** Makes sure that a counter goes up, whether or not the write is made. */
  addAnyway(name: string): void {
    this.#addedAnyway.add(name);
  }

  /** Whether there is anything to store. */
  hasChanges(isApplied: boolean): boolean {
    return this.#addedAnyway.size > 0 || isApplied && this.#added.size > 0;
  }

  /** The new values to store. `read` is for the counters that were added to without being read. */
  async changes(isApplied: boolean, read?: ReadCounters): Promise<Counter[]> {
    const names = [...new Set([...this.#addedAnyway, ...isApplied ? this.#added.keys() : []])];
    await this.load(names, read);
    return names.map((name) => ({
      name,
      value: this.#stored.get(name)! + (isApplied && this.#added.get(name) || 1),
    }));
  }
}
