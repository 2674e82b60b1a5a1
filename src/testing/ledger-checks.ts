import type { Acquisition, Ledger } from "../core/once/ledger.ts";

/** Longer than any case takes. */
export const LONG_MS = 60_000;

/** Races for a free entry, and names the one who got it. */
export async function raceForEntry(ledger: Ledger, name: string): Promise<string> {
  const holders = Array.from({ length: 20 }, (_, index) => `racer-${index}`);
  const found = await Promise.all(holders.map((holder) => ledger.acquire(name, holder)));
  const winners = holders.filter((_, index) => found[index].status === "acquired");
  expectEqual("the number of winners of an absent or expired entry", winners.length, 1);
  return winners[0];
}

/** Checks that someone who does not hold an entry can't renew or complete it, and has them try to release it. */
export async function expectNotHolder(
  ledger: Ledger,
  name: string,
  holder: string,
  who: string,
): Promise<void> {
  expectEqual(`renew by ${who}`, await ledger.renew(name, holder), false);
  expectEqual(`complete by ${who}`, await ledger.complete(name, holder, '"forged"', LONG_MS), false);
  await ledger.release(name, holder);
}

/** Whether a lease that began at `since` may be over. */
export function mayHaveExpired(span: number, since: number): boolean {
  return performance.now() - since > span * 0.95;
}

/** Runs checks that hold only if they all fit in one lease. */
export async function withinOneLease(span: number, checks: () => Promise<void>): Promise<"too slow" | void> {
  const since = performance.now();
  try {
    await checks();
  } catch (error) {
    if (mayHaveExpired(span, since)) return "too slow";
    throw error;
  }
}

/** Throws unless the ledger answered as it must. */
export function expectEqual(
  what: string,
  actual: unknown,
  expected: Acquisition | boolean | number | string,
): void {
  const [wanted, found] = [expected, actual].map((value) => `${JSON.stringify(value, ["status", "answer"])}`);
  if (found === wanted) return;
  const brief = (text: string): string =>
    text.length > 120 ? `${text.slice(0, 120)}… (${text.length} long)` : text;
  throw new Error(
    `The ledger breaks its contract: ${what}: expected ${brief(wanted)}, received ${brief(found)}`,
  );
}

/** A name as the kit makes them, which no store has seen. */
export function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return `key:${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** Lets real time pass, since the ledger's clock may be another machine's. */
export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, Math.max(ms, 0)));
}
