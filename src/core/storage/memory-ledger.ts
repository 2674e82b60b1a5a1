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
  // Effect keys have room of their own, so that a write never counts as two keys.
  const remembered = new MemoryTable({ keys: maxKeys, characters: Infinity });

  function endHold(name: string, holder: string): { owner?: string } | undefined {
    const hold = holds.get(name);
    return hold?.holder === holder && holds.delete(name) ? hold : undefined;
  }

  return {
    // Holders are in the same process as this ledger, so they never need to expire.
    leaseMs: Infinity,
    acquire(name, holder, owner): Acquisition {
      if (holds.has(name)) return { status: "held" };
      if (name.startsWith("key:")) {
        const answer = answers.get(name) ?? remembered.get(name);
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
    remember(name, value, ttlMs, owner): string {
      const earlier = remembered.get(name) ?? answers.get(name);
      if (earlier !== undefined) return earlier;
      remembered.reserve(owner);
      remembered.set(name, value, ttlMs, owner);
      const hold = holds.get(name);
      if (hold && holds.delete(name)) answers.cancel(hold.owner);
      return value;
    },
  };
}
