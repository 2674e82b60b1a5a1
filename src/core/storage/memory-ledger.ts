import { IN_MEMORY } from "./in-memory.ts";
import type { Acquisition, Ledger } from "./ledger.ts";
import { MemoryTable } from "./memory-table.ts";

/** The limits of a memory ledger. One caller may use half of each. */
export interface MemoryLedgerOptions {
  /** How many idempotency keys it keeps. The default is 100,000. */
  maxKeys?: number;
  /** How many characters of stored answers it keeps. The default is 128 million. */
  maxCharacters?: number;
}

/**
 * Creates the default ledger, which serves one process. When it is full it refuses new keys, and never
 * forgets one early.
 *
 * @example
 * ```ts
 * import { createKit, memoryLedger } from "@afford/chat-kit";
 *
 * const kit = createKit({ ctx: null, principal: () => "me", ledger: memoryLedger({ maxKeys: 500_000 }) });
 * ```
 */
export function memoryLedger({ maxKeys = 100_000, maxCharacters = 128e6 }: MemoryLedgerOptions = {}): Ledger {
  const holds = new Map<string, { holder: string; owner?: string }>();
  const answers = new MemoryTable({ keys: maxKeys, characters: maxCharacters });
  const counters = new Map<string, number>();

  function endHold(name: string, holder: string): { owner?: string } | undefined {
    const hold = holds.get(name);
    return hold?.holder === holder && holds.delete(name) ? hold : undefined;
  }

  const ledger: Ledger = {
    // Holders are in the same process as this ledger, so they never need to expire.
    leaseMs: Infinity,
    acquire(name, holder, owner): Acquisition {
      if (holds.has(name)) return { status: "held" };
      if (name.startsWith("key:")) {
        const answer = answers.get(name);
        if (answer !== undefined) return { status: "answered", answer };
        answers.reserve(owner);
      }
      holds.set(name, { holder, owner });
      return { status: "acquired" };
    },
    renew: (name, holder) => holds.get(name)?.holder === holder,
    release(name, holder): void {
      const hold = endHold(name, holder);
      if (hold && name.startsWith("key:")) answers.cancel(hold.owner);
    },
    complete(name, holder, answer, ttlMs): boolean {
      const hold = endHold(name, holder);
      if (hold) answers.set(name, answer, ttlMs, hold.owner);
      return !!hold;
    },
    readCounters: (names) => names.map((name) => counters.get(name) ?? 0),
    raiseCounters(raised): void {
      for (const { name, value } of raised) counters.set(name, Math.max(value, counters.get(name) ?? 0));
    },
  };
  return Object.assign(ledger, { [IN_MEMORY]: true });
}
