import { sleep } from "../../../base/timers.ts";
import { type HistoryStore, recordName } from "../../storage/history-store.ts";

/** How many calls may wait in one kit. */
const MAX_WAITERS = 2000;

/** How often the history is asked what has changed, for all waiters together. */
const FEED_MS = 250;

/** How often a waiter loads its record if no feed reports other processes' writes. */
const POLL_MS = 500;

/** One call's interest in one record. */
export interface Watch {
  /** Resolves when the record may have changed since the last time, and after `ms` at the latest. */
  changed(ms: number, signal: AbortSignal): Promise<void>;
  end(): void;
}

interface Feed {
  /** Whether it has found its starting position. It will report every write after that. */
  isReady: Promise<boolean>;
  listeners: number;
  stop: AbortController;
}

/** The calls of one kit that are waiting for a record to change. */
export class Waiters {
  readonly #history: HistoryStore;
  readonly #report: (error: unknown) => void;
  readonly #byRecord = new Map<string, Set<() => void>>();
  #count = 0;
  #feed: Feed | undefined;

  constructor(history: HistoryStore, report: (error: unknown) => void) {
    this.#history = history;
    this.#report = report;
  }

  /** Wakes all who wait for the record with this `recordName`. */
  notify(name: string): void {
    for (const wake of this.#byRecord.get(name) ?? []) wake();
  }

  /** Starts watching a record, unless too many are waiting. Load the record afterwards, or a write could be missed. */
  async watch(name: string, hasFeed: boolean): Promise<Watch | undefined> {
    if (this.#count >= MAX_WAITERS) return undefined;
    let hasChanged = false;
    let endSleep: (() => void) | undefined;
    function wake(): void {
      hasChanged = true;
      endSleep?.();
    }

    this.#count++;
    const others = this.#byRecord.get(name) ?? new Set();
    this.#byRecord.set(name, others.add(wake));
    const feed = hasFeed ? this.#joinFeed() : undefined;
    const pause = await feed?.isReady ? Infinity : POLL_MS;
    return {
      async changed(ms, signal): Promise<void> {
        if (!hasChanged) await sleep(Math.min(ms, pause), signal, (end) => endSleep = end);
        hasChanged = false;
      },
      end: () => {
        this.#count--;
        if (others.delete(wake) && !others.size) this.#byRecord.delete(name);
        if (feed && --feed.listeners === 0) feed.stop.abort();
      },
    };
  }

  #joinFeed(): Feed {
    if (!this.#feed || this.#feed.stop.signal.aborted) {
      const stop = new AbortController();
      this.#feed = { isReady: this.#startFeed(stop), listeners: 0, stop };
    }
    this.#feed.listeners++;
    return this.#feed;
  }

  async #startFeed(stop: AbortController): Promise<boolean> {
    try {
      const { position } = await this.#history.changesSince();
      void this.#follow(position, stop.signal);
      return true;
    } catch (error) {
      this.#report(error);
      stop.abort();
      return false;
    }
  }

  async #follow(position: string, signal: AbortSignal): Promise<void> {
    let isFailing = false;
    for (await sleep(FEED_MS, signal); !signal.aborted; await sleep(FEED_MS, signal)) {
      try {
        const changes = await this.#history.changesSince(position);
        for (const record of changes.records) this.notify(recordName(record));
        position = changes.position;
        isFailing = false;
      } catch (error) {
        if (!isFailing) this.#report(error);
        isFailing = true;
      }
    }
  }
}
