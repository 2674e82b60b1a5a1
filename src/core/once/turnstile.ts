import { timerDelay } from "../contract/timers.ts";
import { keepLease, type Lease, type LeaseListener, stopwatch, withinLease } from "./lease.ts";
import type { Ledger } from "./ledger.ts";

/** One who wants an entry of the ledger. */
export interface Entrant extends LeaseListener {
  /** When to stop waiting, by `performance.now()`. */
  deadline: number;
  signal?: AbortSignal;
  /** Runs once, on finding the entry taken. It may throw, or answer false, to leave without waiting. */
  beforeWaiting?(): Promise<boolean>;
}

/** The entry, the answer that it holds, or nothing where the entrant stopped waiting. */
export type Admission =
  | { lease: Lease; answer?: undefined }
  | { answer: string; lease?: undefined }
  | undefined;

/** Waits for entries of a ledger. Rejects where the ledger or `beforeWaiting` does. */
export type Turnstile = (name: string, entrant: Entrant) => Promise<Admission>;

/** An entrant's place in the queue for one entry. */
interface Place {
  wake?(): void;
  /** How long it has been waiting for the ledger to reply, while it is. */
  asking?: () => number;
}

const SLOW_REPLY_MS = 1000;

/** Queues this process's calls by entry, in order of arrival, so that only the first asks the ledger. */
export function createTurnstile(ledger: Ledger): Turnstile {
  const queues = new Map<string, Set<Place>>();

  async function ask(name: string, entrant: Entrant, place: Place): Promise<Admission> {
    const holder = crypto.randomUUID();
    const age = place.asking = stopwatch();
    const reply = ledger.acquire(name, holder);
    try {
      const found = await withinLease(ledger, reply, entrant.signal);
      if (found.status === "acquired") return { lease: keepLease(ledger, { name, holder, age }, entrant) };
      return found.status === "answered" ? { answer: found.answer } : undefined;
    } catch (error) {
      // It may have been granted all the same, and would then block others for a lease.
      Promise.allSettled([reply]).then(() => ledger.release(name, holder)).catch(() => {});
      throw error;
    } finally {
      place.asking = undefined;
    }
  }

  return async function enter(name, entrant): Promise<Admission> {
    const place: Place = {};
    const queue = queues.get(name) ?? new Set();
    queues.set(name, queue.add(place));
    const first = (): Place => queue.values().next().value!;

    function leave(): void {
      const wasFirst = first() === place;
      queue.delete(place);
      if (!queue.size) queues.delete(name);
      else if (wasFirst) first().wake?.();
    }

    let lease: Lease | undefined;
    try {
      for (let tries = 0; !entrant.signal?.aborted; tries++) {
        const asks = first() === place;
        const admission = asks ? await ask(name, entrant, place) : undefined;
        if (admission?.answer !== undefined) return admission;
        if ((lease = admission?.lease)) {
          const { isHeld, end } = lease;
          return { lease: { isHeld, end: (answer) => end(answer).then(leave) } };
        }
        if (tries === 0 && await entrant.beforeWaiting?.() === false) break;

        const left = entrant.deadline - performance.now();
        if (left <= 0) {
          if ((first().asking?.() ?? 0) > SLOW_REPLY_MS) throw new Error("The ledger is not answering");
          break;
        }
        // Another process sends no word when it lets go, so the first in line polls. The rest are woken.
        const poll = 5 * 2 ** Math.min(tries, 4) * (1 + Math.random());
        if (asks || first() !== place) await pause(asks ? Math.min(left, poll) : left, place, entrant.signal);
      }
    } finally {
      if (!lease) leave();
    }
  };
}

function pause(ms: number, place: Place, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const timer = setTimeout(wake, timerDelay(ms));
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
    place.wake = wake;
    signal?.addEventListener("abort", wake);
  });
}
