import type { Acquisition, Ledger } from "./ledger.ts";
import { keepLease, type Lease, type LeaseListener, withinLease } from "./lease.ts";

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

/** Queues this process's calls by entry, in order of arrival, so that only the first asks the ledger. */
export function createTurnstile(ledger: Ledger): Turnstile {
  const queues = new Map<string, Set<{ wake?(): void }>>();

  async function ask(name: string, entrant: Entrant): Promise<Admission> {
    const holder = crypto.randomUUID();
    const since = performance.now();
    const reply = ledger.acquire(name, holder);
    let found: Acquisition;
    try {
      found = await withinLease(ledger, reply);
    } catch (error) {
      // It may be granted yet, and would then block others for a lease.
      Promise.resolve(reply).then(() => ledger.release(name, holder)).catch(() => {});
      throw error;
    }
    if (found.status === "acquired") return { lease: keepLease(ledger, name, holder, since, entrant) };
    return found.status === "answered" ? { answer: found.answer } : undefined;
  }

  return async function enter(name, entrant): Promise<Admission> {
    const place: { wake?(): void } = {};
    const queue = queues.get(name) ?? new Set();
    queues.set(name, queue.add(place));
    const first = (): typeof place | undefined => queue.values().next().value;

    function leave(): void {
      const wasFirst = first() === place;
      queue.delete(place);
      if (!queue.size) queues.delete(name);
      else if (wasFirst) first()!.wake?.();
    }

    let lease: Lease | undefined;
    try {
      for (let tries = 0;; tries++) {
        const asks = first() === place;
        const admission = asks ? await ask(name, entrant) : undefined;
        if (admission?.answer !== undefined) return admission;
        if ((lease = admission?.lease)) {
          const { isHeld, end } = lease;
          return { lease: { isHeld, end: (answer) => end(answer).then(leave) } };
        }
        if (tries === 0 && await entrant.beforeWaiting?.() === false) return undefined;

        const left = entrant.deadline - performance.now();
        if (left <= 0 || entrant.signal?.aborted) return undefined;
        // Another process sends no word when it lets go, so the first in line polls. The rest are woken.
        if (asks) {
          await pause(
            Math.min(left, 5 * 2 ** Math.min(tries, 4) * (1 + Math.random())),
            place,
            entrant.signal,
          );
        } else if (first() !== place) await pause(left, place, entrant.signal);
      }
    } finally {
      if (!lease) leave();
    }
  };
}

function pause(ms: number, place: { wake?(): void }, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, Math.min(ms, 2 ** 31 - 1));
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
    place.wake = wake;
    signal?.addEventListener("abort", wake);
  });
}
