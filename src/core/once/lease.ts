import type { Awaitable } from "../contract/kit.ts";
import { timerDelay } from "../contract/timers.ts";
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
const RETRY_DELAYS_MS = [10, 100, 500];

/** Waits for a ledger's reply for one lease at most, after which it is of no use, or until `signal` aborts. */
export function withinLease<T>({ leaseMs }: Ledger, reply: Awaitable<T>, signal?: AbortSignal): Awaitable<T> {
  if (!Object(reply).then) return reply;
  return new Promise((resolve, reject) => {
    const giveUp = (): void => finish(reject, new Error("The ledger did not answer in time"));
    const timer = setTimeout(giveUp, timerDelay(leaseMs));
    function finish<Value>(settle: (value: Value) => void, value: Value): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
      settle(value);
    }
    signal?.addEventListener("abort", giveUp);
    Promise.resolve(reply).then((value) => finish(resolve, value), (error) => finish(reject, error));
  });
}

/** Starts counting. The steady clock stops while a machine sleeps, and the wall clock can be set back. */
export function stopwatch(): () => number {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

/** Keeps an entry that was granted. `age` counts from when the ledger was asked, so this side gives up first. */
export function keepLease(
  ledger: Ledger,
  { name, holder, age }: { name: string; holder: string; age: () => number },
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

  function isHeld(): boolean {
    if (age() >= leaseMs) lose();
    return state === "held";
  }

  async function tick(): Promise<void> {
    if (!isHeld() || renewing || age() < leaseMs / 4) return;
    renewing = true;
    try {
      const renewal = stopwatch();
      if (await ledger.renew(name, holder)) age = renewal;
      else lose();
    } catch (error) {
      if (state === "held") listener.onError(error);
    }
    renewing = false;
  }

  async function end(answer?: string): Promise<void> {
    state = "ended";
    clearInterval(timer);
    // A lost answer lets a retry execute again, so one broken connection must not be enough to lose it.
    for (let tries = 0;; tries++) {
      try {
        if (answer === undefined) return await withinLease(ledger, ledger.release(name, holder));
        const stored = await withinLease(ledger, ledger.complete(name, holder, answer, KEY_LIFETIME_MS));
        // After a failure, false may mean that the earlier try got through.
        if (!stored && tries === 0) {
          listener.onError(new Error("An answer was lost: its key's lease had run out"));
        }
        return;
      } catch (error) {
        if (tries === RETRY_DELAYS_MS.length || age() >= leaseMs) return listener.onError(error);
        await new Promise((resolve) => setTimeout(resolve, RETRY_DELAYS_MS[tries]));
      }
    }
  }

  const timer = leaseMs === Infinity ? undefined : setInterval(tick, leaseMs / 10);
  return { isHeld, end };
}
