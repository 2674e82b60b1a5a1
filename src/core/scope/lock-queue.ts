import { sleep, type Stopwatch } from "../../base/timers.ts";
import type { Ledger } from "../storage/ledger.ts";
import { LockFairness } from "./lock-fairness.ts";

/** How long the ledger may take to reply before the calls that wait behind the request blame the ledger. */
const SLOW_REPLY_MS = 1000;

/** Queues this process's calls for each lock and key in order of arrival, so that only the first asks the ledger. */
export class LockQueue {
  readonly ledger: Ledger;
  /** Answers that the ledger has not taken yet. Until it has, this process answers repeats from here. */
  readonly unstored: Map<string, string> = new Map();
  readonly fairness: LockFairness | undefined;
  readonly #queues = new Map<string, Set<Turn>>();

  /** `isShared` says whether other kits may use the same ledger. */
  constructor(ledger: Ledger, isShared: boolean) {
    this.ledger = ledger;
    this.fairness = isShared ? new LockFairness() : undefined;
  }

  /** Takes the last place in the queue for an entry. */
  join(name: string): Turn {
    const queue = this.#queues.get(name) ?? new Set();
    this.#queues.set(name, queue);
    return new Turn(queue, () => this.#queues.delete(name));
  }
}

/** One call's place in the queue for one entry. */
export class Turn {
  /** How long the call has been waiting for the ledger to reply, while it is. */
  asking: Stopwatch | undefined;
  readonly #queue: Set<Turn>;
  readonly #onEmpty: () => void;
  #wake: (() => void) | undefined;

  constructor(queue: Set<Turn>, onEmpty: () => void) {
    this.#queue = queue.add(this);
    this.#onEmpty = onEmpty;
  }

  /** Whether no earlier call of this process has the entry, or waits for it. */
  get isFirst(): boolean {
    return this.#first === this;
  }

  /** Whether the queue stands still because the ledger does not reply. */
  get isLedgerSilent(): boolean {
    return (this.#first.asking?.() ?? 0) > SLOW_REPLY_MS;
  }

  get #first(): Turn {
    return this.#queue.values().next().value!;
  }

  /** Waits for `ms`, or until this turn becomes the first. */
  wait(ms: number, signal: AbortSignal | undefined): Promise<void> {
    return sleep(ms, signal, (wake) => this.#wake = wake);
  }

  /** Leaves the queue, and wakes the next call. */
  leave(): void {
    const wasFirst = this.isFirst;
    this.#queue.delete(this);
    if (!this.#queue.size) this.#onEmpty();
    else if (wasFirst) this.#first.#wake?.();
  }
}
