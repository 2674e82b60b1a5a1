import type { Acquisition, Ledger } from "./ledger.ts";

/** The bounds of a memory ledger. */
export interface MemoryLedgerOptions {
  /** How many idempotency keys it keeps. The default is 100,000. */
  maxKeys?: number;
  /** How many characters of stored answers it keeps. The default is 128 million. */
  maxCharacters?: number;
}

/** The default ledger, for one process. When it is full it refuses new keys rather than forget a live one. */
export function memoryLedger({ maxKeys = 100_000, maxCharacters = 128e6 }: MemoryLedgerOptions = {}): Ledger {
  const holders = new Map<string, string>();
  // In order of storing, which for one lifetime is the order of expiry.
  const answers = new Map<string, { answer: string; expires: number }>();
  let heldKeys = 0;
  let characters = 0;

  function forgetIfExpired(name: string): boolean {
    const stored = answers.get(name);
    if (!stored || stored.expires > Date.now()) return false;
    characters -= stored.answer.length;
    return answers.delete(name);
  }

  function release(name: string, holder: string): boolean {
    if (holders.get(name) !== holder) return false;
    if (name.startsWith("key:")) heldKeys--;
    return holders.delete(name);
  }

  return {
    // A holder can't die while its ledger lives.
    leaseMs: Infinity,
    acquire(name, holder): Acquisition {
      if (holders.has(name)) return { status: "held" };
      if (name.startsWith("key:")) {
        for (const oldest of answers.keys()) if (!forgetIfExpired(oldest)) break;
        forgetIfExpired(name);
        const stored = answers.get(name);
        if (stored) return { status: "answered", answer: stored.answer };
        if (answers.size + heldKeys >= maxKeys || characters >= maxCharacters) {
          throw new RangeError("The memory ledger is full: raise its limits, or use a SQL ledger");
        }
        heldKeys++;
      }
      holders.set(name, holder);
      return { status: "acquired" };
    },
    renew: (name, holder) => holders.get(name) === holder,
    release: (name, holder) => void release(name, holder),
    complete(name, holder, answer, ttlMs): boolean {
      if (!release(name, holder)) return false;
      answers.set(name, { answer, expires: Date.now() + ttlMs });
      characters += answer.length;
      return true;
    },
  };
}
