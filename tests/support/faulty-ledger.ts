import type { Ledger } from "@afford/chat-kit";
import { sleep } from "./clock.ts";

/** A ledger that behaves as the SQL ones do: holds expire, and a late answer is taken until its row is gone. */
export function expiringLedger(leaseMs: number) {
  const rows = new Map<string, { holder?: string; answer?: string; expires: number }>();
  const counters = new Map<string, number>();
  const isLive = (name: string) => (rows.get(name)?.expires ?? 0) >= Date.now();
  const ifHeld = (name: string, holder: string, change: () => unknown) =>
    rows.get(name)?.holder === holder && (change(), true);
  const ledger: Ledger = {
    leaseMs,
    acquire(name, holder) {
      const { answer } = rows.get(name) ?? {};
      if (isLive(name)) return answer === undefined ? { status: "held" } : { status: "answered", answer };
      rows.set(name, { holder, expires: Date.now() + leaseMs });
      return { status: "acquired" };
    },
    renew: (name, holder) => ifHeld(name, holder, () => rows.get(name)!.expires = Date.now() + leaseMs),
    release: (name, holder) => void ifHeld(name, holder, () => rows.delete(name)),
    complete: (name, holder, answer, ttlMs) =>
      ifHeld(name, holder, () => rows.set(name, { answer, expires: Date.now() + ttlMs })),
    readCounters: (names) => names.map((name) => counters.get(name) ?? 0),
    raiseCounters: (raised) =>
      raised.forEach(({ name, value }) => counters.set(name, Math.max(value, counters.get(name) ?? 0))),
  };
  return {
    ledger,
    held: () => [...rows].filter(([name, { holder }]) => holder && isLive(name)).map(([name]) => name),
    sweep: () => rows.forEach((_, name) => isLive(name) || rows.delete(name)),
  };
}

/** What happens to one call of a ledger. A dropped call either fails or stays silent for ever. */
export interface Fault {
  delayBefore?: number;
  delayAfter?: number;
  dropped?: "before" | "after";
  silent?: boolean;
}

/** The same ledger behind a network on which `faultOf` decides each call's fate. */
export function withFaults(ledger: Ledger, faultOf: (method: string) => Fault | false | undefined): Ledger {
  const faulty = (method: string) => async (...args: unknown[]) => {
    const { delayBefore = 1, delayAfter = 1, dropped, silent } = faultOf(method) || {} as Fault;
    const drop = () => silent ? new Promise(() => {}) : Promise.reject(new Error("connection reset"));
    await sleep(delayBefore);
    if (dropped === "before") return drop();
    const answer = await ledger[method](...args);
    await sleep(delayAfter);
    return dropped ? drop() : answer;
  };
  const methods = Object.keys(ledger).filter((name) => name !== "leaseMs");
  return { ...ledger, ...Object.fromEntries(methods.map((method) => [method, faulty(method)])) };
}
