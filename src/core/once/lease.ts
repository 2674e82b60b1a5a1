import type { Awaitable } from "../contract/kit.ts";
import type { Ledger } from "./ledger.ts";

/** Who a lease tells when something goes wrong. */
export interface LeaseListener {
  /** The entry may now be another's. */
  onLost(): void;
  /** The ledger failed in a way that need not fail the call. */
  onError(error: unknown): void;
}

/** An entry of the ledger that this process holds, and renews until it ends. */
export interface Lease {
  /** Whether it is still sure to be held. */
  isHeld(): boolean;
  /** Gives the entry up, leaving `answer` in it if there is one. Never rejects. */
  end(answer?: string): Promise<void>;
}

/** How long a key's answer is kept. */
const KEY_LIFETIME_MS = 24 * 60 * 60 * 1000;

/** Waits for a ledger's reply for one lease at most: after that, it would be of no use. */
export function withinLease<T>(ledger: Ledger, reply: Awaitable<T>): Awaitable<T> {
  if (!(reply instanceof Promise) || ledger.leaseMs === Infinity) return reply;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new Error("The ledger did not answer within a lease")),
      ledger.leaseMs,
    );
    reply.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Keeps an entry that was asked for at the time `since`, by `performance.now()`, and was granted. */
export function keepLease(
  ledger: Ledger,
  name: string,
  holder: string,
  since: number,
  listener: LeaseListener,
): Lease {
  const { leaseMs } = ledger;
  let state: "held" | "lost" | "ended" = "held";
  let renewing = false;

  function lose(): void {
    if (state !== "held") return;
    state = "lost";
    listener.onLost();
  }

  // Counted from when the ledger was asked, so this side always gives up before the ledger does.
  function isHeld(): boolean {
    if (performance.now() - since >= leaseMs) lose();
    return state === "held";
  }

  async function tick(): Promise<void> {
    const now = performance.now();
    if (!isHeld() || renewing || now - since < leaseMs / 4) return;
    renewing = true;
    try {
      if (await ledger.renew(name, holder)) since = now;
      else lose();
    } catch (error) {
      if (state === "held") listener.onError(error);
    }
    renewing = false;
  }

  const timer = leaseMs === Infinity ? undefined : setInterval(tick, leaseMs / 10);
  return {
    isHeld,
    async end(answer): Promise<void> {
      state = "ended";
      clearInterval(timer);
      try {
        if (answer === undefined) await withinLease(ledger, ledger.release(name, holder));
        else if (!await withinLease(ledger, ledger.complete(name, holder, answer, KEY_LIFETIME_MS))) {
          throw new Error("The answer was not stored: its key's lease had run out");
        }
      } catch (error) {
        listener.onError(error);
      }
    },
  };
}
