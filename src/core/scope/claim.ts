import { type Awaitable, isPromise } from "../../base/awaitable.ts";
import { type Stopwatch, stopwatch } from "../../base/timers.ts";
import type { Acquisition, Ledger } from "../storage/ledger.ts";
import { retry, retryWindow } from "./retry.ts";

/**
 * What the ledger answered, and how long ago it was asked. We count the lease from then, so it ends here
 * before it ends there.
 */
export interface Reply {
  found: Acquisition;
  age: Stopwatch;
}

/**
 * One call's requests for one entry. A request that fails or stays silent may still have taken the entry, or
 * may take it later. All of them use one holder, so that the call can find such a hold, or release it.
 */
export class Claim {
  readonly ledger: Ledger;
  readonly name: string;
  readonly owner: string | undefined;
  readonly holder: string = crypto.randomUUID();
  #unanswered = 0;
  /** Whether the entry may be ours through a request whose answer we did not use. */
  #inDoubt = false;
  #closed = false;

  constructor(ledger: Ledger, name: string, owner?: string) {
    this.ledger = ledger;
    this.name = name;
    this.owner = owner;
  }

  /** Asks for the entry. Rejects if the ledger fails, stays silent for a lease, or `signal` aborts. */
  ask(signal?: AbortSignal): Awaitable<Reply> {
    return retry(this.ledger, () => this.#request(), { timeoutMs: this.ledger.leaseMs, signal });
  }

  /** Ends a claim whose lease has ended. If a late request takes the entry again, it is released. */
  close(): void {
    this.#closed = true;
  }

  /** Ends a claim that got no lease. A hold that it left behind would block others for a whole lease. */
  abandon(): void {
    this.close();
    if (this.#inDoubt || this.#unanswered) this.#release();
  }

  #request(): Awaitable<Reply> {
    this.#inDoubt ||= this.#unanswered > 0;
    const age = stopwatch();
    this.#unanswered++;
    const found = this.ledger.acquire(this.name, this.holder, this.owner);
    if (isPromise(found)) return this.#receive(found, age);
    this.#unanswered--;
    return { found, age };
  }

  async #receive(reply: Promise<Acquisition>, age: Stopwatch): Promise<Reply> {
    try {
      const found = await reply;
      const isOurs = found.status === "held" && this.#inDoubt &&
        await this.ledger.renew(this.name, this.holder);
      this.#unanswered--;
      // The caller may have stopped listening while this answer was on its way.
      if (found.status === "acquired") this.#inDoubt = true;
      return { found: isOurs ? { status: "acquired" } : found, age };
    } finally {
      if (this.#closed) this.#release();
    }
  }

  async #release(): Promise<void> {
    const { ledger, name, holder } = this;
    try {
      await retry(ledger, () => ledger.release(name, holder), {
        timeoutMs: retryWindow(ledger) / 4,
        onFailure(): void {},
      });
    } catch {
      // The failure that made the call give up has been reported, and a hold expires by itself.
    }
  }
}
