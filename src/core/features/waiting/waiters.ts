import { answerWithin, sleep } from "../../../base/timers.ts";
import { type HistoryStore, recordName } from "../../storage/history-store.ts";

/** How many calls may wait in one kit. */
const MAX_WAITERS = 2000;

/** How many of those one caller may have, so that they can't take every place. */
const MAX_PER_CALLER = 100;

/** How long the history may take to answer. A connection that has gone silent never fails by itself. */
const ANSWER_MS = 5000;

/** How often the history is asked what has changed, for all waiters together. */
const FEED_MS = 250;

/** How often a waiter loads its record if no feed reports other processes' writes. */
const POLL_MS = 500;

/** One call's interest in one record. */
export interface Watch {
  /** Resolves when the record may have changed since the last time, and after `ms` at the latest. */
  changed(ms: number, signal: AbortSignal): Promise<void>;
  /** Loads the record again. Calls with the same `credentials` that are woken together share one load. */
  reload<T>(credentials: string | undefined, load: () => Promise<T>): Promise<T>;
  end(): void;
}

/** The calls that wait for one record. */
interface Watched {
  wakes: Set<() => void>;
  /** The latest load since the record last changed, for each set of credentials. */
  loads: Map<string, { result: Promise<unknown>; began: number; users: Set<unknown> }>;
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
  readonly #byRecord = new Map<string, Watched>();
  readonly #byCaller = new Map<string | undefined, number>();
  #count = 0;
  #feed: Feed | undefined;

  constructor(history: HistoryStore, report: (error: unknown) => void) {
    this.#history = history;
    this.#report = report;
  }

  /** Wakes all who wait for the record with this `recordName`. */
  notify(name: string): void {
    const watched = this.#byRecord.get(name);
    watched?.loads.clear();
    for (const wake of watched?.wakes ?? []) wake();
  }

  /** Starts watching a record, unless too many are waiting. Load the record afterwards, or a write could be missed. */
  async watch(name: string, caller: string | undefined, hasFeed: boolean): Promise<Watch | undefined> {
    const callers = this.#byCaller.get(caller) ?? 0;
    if (this.#count >= MAX_WAITERS || caller !== undefined && callers >= MAX_PER_CALLER) return undefined;
    let hasChanged = false;
    let endSleep: (() => void) | undefined;
    function wake(): void {
      hasChanged = true;
      endSleep?.();
    }

    this.#count++;
    this.#byCaller.set(caller, callers + 1);
    const { wakes, loads }: Watched = this.#byRecord.get(name) ?? { wakes: new Set(), loads: new Map() };
    this.#byRecord.set(name, { wakes: wakes.add(wake), loads });
    const began = performance.now();
    const feed = hasFeed ? this.#joinFeed() : undefined;
    const pause = await feed?.isReady ? Infinity : POLL_MS;
    return {
      async changed(ms, signal): Promise<void> {
        if (!hasChanged) await sleep(Math.min(ms, pause), signal, (end) => endSleep = end);
        hasChanged = false;
      },
      reload<T>(credentials: string | undefined, load: () => Promise<T>): Promise<T> {
        if (credentials === undefined) return load();
        let latest = loads.get(credentials);
        // A load that began before this call could take it back to an older record than it has seen.
        if (
          !latest || latest.users.has(wake) || latest.began < Math.max(began, performance.now() - POLL_MS)
        ) {
          loads.set(credentials, latest = { result: load(), began: performance.now(), users: new Set() });
        }
        latest.users.add(wake);
        return latest.result as Promise<T>;
      },
      end: () => {
        this.#count--;
        const left = this.#byCaller.get(caller)! - 1;
        if (left) this.#byCaller.set(caller, left);
        else this.#byCaller.delete(caller);
        if (wakes.delete(wake) && !wakes.size) this.#byRecord.delete(name);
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
      const { position } = await answerWithin(ANSWER_MS, "history", this.#history.changesSince());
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
        const changes = await answerWithin(ANSWER_MS, "history", this.#history.changesSince(position));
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
