import { AsyncLocalStorage } from "node:async_hooks";
import { errorText } from "./error-text.ts";
import type { Entry } from "./wire.ts";

/** How many entries wait for a page to connect. */
const MAX_WAITING = 50;

/**
 * Makes the entries in the list of calls, and attaches each hidden error to the call in which it was thrown.
 */
export class Journal {
  readonly #running = new AsyncLocalStorage<Entry>();
  readonly #listeners = new Set<(entry: Entry) => void>();
  readonly #waiting: Entry[] = [];

  /** Runs some work, which fills in the rest of its entry. */
  async record(start: Omit<Entry, "id" | "errors">, work: (entry: Entry) => Promise<void>): Promise<Entry> {
    const entry: Entry = { id: crypto.randomUUID(), ...start, errors: [] };
    const began = performance.now();
    await this.#running.run(entry, () => work(entry));
    entry.durationMs = performance.now() - began;
    return entry;
  }

  /** Notes an error. One that no running call threw, such as a timer's, gets an entry of its own. */
  report(thrown: unknown, { step, capability = "" }: { step?: string; capability?: string } = {}): void {
    const error = { step, text: errorText(thrown) };
    const entry = this.#running.getStore();
    if (!entry || entry.durationMs !== undefined) {
      this.publish({ id: crypto.randomUUID(), capability, source: "background", errors: [error] });
    } else if (!entry.errors.some(({ text }) => text === error.text)) entry.errors.push(error);
  }

  /** Sends an entry that no page requested, such as an MCP client's call, to the open pages. */
  publish(entry: Entry): void {
    for (const listener of this.#listeners) listener(entry);
    if (!this.#listeners.size && this.#waiting.push(entry) > MAX_WAITING) this.#waiting.shift();
  }

  /**
   * Calls the listener with each published entry, starting with those published while no page was open.
   * Returns a function that unsubscribes.
   */
  listen(listener: (entry: Entry) => void): () => void {
    this.#waiting.splice(0).forEach((entry) => listener(entry));
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
